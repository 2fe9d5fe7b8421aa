"""A training by several processes that torchrun has started.

Rank 0 leads: it reads, matches, checkpoints and saves. It hands the embeddings to the others for each of ComplEx's
epochs, in which each computes the gradients of its part of every batch. All then take the step of a lone process.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import torch
from pydantic_core import to_jsonable_python

from kgalign.complete.shared_epoch import EpochMessage, follow_epoch
from kgalign.compute import distributed
from kgalign.compute.hardware import choose_device, repeatable
from kgalign.data.errors import KgalignError
from kgalign.data.results import Figures, Trained
from kgalign.store.state import State


class SuccessMessage(State):
    run: str
    folder: str
    figures: Figures


class FailureMessage(State):
    """The leader has stopped with an error, which it reports itself."""


def run_on_rank_zero(work: Callable[[], Trained], device_name: str) -> Trained:
    """Have rank 0 do the `work` of training, and the other ranks help it. Every rank returns its result."""
    device = choose_device(device_name)
    with distributed.process_group(device):
        return _lead(work) if distributed.rank() == distributed.LEADER else _follow(device)


def _lead(work: Callable[[], Trained]) -> Trained:
    try:
        trained = work()
    except KgalignError:
        with suppress(RuntimeError):
            distributed.send(FailureMessage())
        raise
    figures = to_jsonable_python(trained.figures)
    distributed.send(SuccessMessage(run=trained.id, folder=str(trained.folder), figures=figures))
    return trained


def _follow(device: torch.device) -> Trained:
    with repeatable(device):
        while True:
            message = distributed.receive(EpochMessage, SuccessMessage, FailureMessage)
            if isinstance(message, EpochMessage):
                follow_epoch(message, device)
            elif isinstance(message, SuccessMessage):
                return Trained(message.run, Path(message.folder), message.figures)
            else:
                raise KgalignError("rank 0 has stopped, and says why")
