"""A training is a queue of steps. Between two of them its whole state can be saved, and taken up again."""

import hashlib
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol, TypeVar

import torch
from filelock import FileLock, Timeout

from kgalign.core import files
from kgalign.core.claim import Claim
from kgalign.core.dataset import TrainingGraph
from kgalign.core.progress import log
from kgalign.core.settings import NGRAMS, Settings
from kgalign.core.texts import Texts
from kgalign.learn import state, text_models

Steps = deque[Callable[[], None]]
PATIENCE = 40  # times as long as the last saving took, before the next


class Stepwise(Protocol):
    steps: Steps  # what is left to do; a step may put others at the front


T = TypeVar("T", bound=Stepwise)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    claim: Claim


def carried_out(begin: Callable[[], T], device: torch.device, checkpoint: Checkpoint | None) -> T:
    training: T = (checkpoint and _resumed(checkpoint.path, device)) or begin()
    due = 0.0
    while training.steps:
        training.steps.popleft()()
        if checkpoint is None:
            continue
        checkpoint.claim.require_standing()
        if (start := time.monotonic()) >= due:
            _save(training, checkpoint.path)
            due = start + (PATIENCE + 1) * (time.monotonic() - start)
    return training


@contextmanager
def checkpoint_in(
    folder: Path, graph: TrainingGraph, texts: Texts | None, settings: Settings, claim: Claim
) -> Iterator[Checkpoint | None]:
    """The file for this very training, which no other process has meanwhile. It goes once the block has succeeded."""
    digest = hashlib.sha256(f"{version('kgalign')} {graph.source.fingerprint} {settings.model_dump_json()}".encode())
    for part in (graph.entities["canon"].to_numpy().tobytes(), graph.rejected.tobytes(), pickle.dumps(texts)):
        digest.update(part)
    path = folder / digest.hexdigest()[:16]
    if not (held := _locked(path)):
        yield None
        return
    with held:
        claim.require_standing()
        if settings.text and settings.text_model != NGRAMS:
            _discard_if_model_changed(path, settings.text_model)
        yield Checkpoint(path, claim)
        for file in (path, path.with_suffix(".draft"), path.with_suffix(".model")):
            file.unlink(missing_ok=True)


def _discard_if_model_changed(path: Path, model: str) -> None:
    """Delete a checkpoint that holds the vectors of another model of this name, and note which model is used now.

    The model's identity is no part of the checkpoint's name, because it has none until a training has fetched it.
    """
    note, identity = path.with_suffix(".model"), text_models.identity(model)
    if identity is None:
        return
    if path.exists() and note.exists() and note.read_bytes() != identity.encode():
        log.info("Starting again, since the text model %s has changed", model)
        path.unlink()
    # A disk that has no room for the note has none for a checkpoint.
    with suppress(OSError):
        note.write_bytes(identity.encode())


def _locked(path: Path) -> AbstractContextManager[object] | None:
    lock = FileLock(path.with_suffix(".lock"))
    try:
        # Opening a checkpoint runs what it says, so nobody else may write one.
        files.make_private_folder(path.parent)
        return lock.acquire(timeout=1)
    except Timeout:
        log.info("Waiting for another command that runs the same training")
        return lock.acquire()
    except OSError as error:
        log.warning("Training with no checkpoints: %s", error)
        return None


def _resumed(path: Path, device: torch.device) -> Any:
    if not path.exists():
        return None
    try:
        with path.open("rb") as file:
            training = state.read(file, device)
    except Exception as error:  # a damaged pickle can raise anything
        log.warning("Starting again, since the checkpoint %s cannot be read (%s)", path, error)
        return None
    log.info("Resuming from the checkpoint %s", path)
    return training


def _save(training: Stepwise, path: Path) -> None:
    draft = path.with_suffix(".draft")
    try:
        with draft.open("wb") as file:
            files.restrict(draft)
            state.write(training, file)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        log.warning("Going on with no new checkpoint: %s", error.strerror)
