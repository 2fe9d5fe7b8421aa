"""Training by several processes that torchrun has started. Alone, each function here does next to nothing.

Rank 0 leads: it reads, aligns, checkpoints and saves. It hands the embeddings to the others for each epoch, in which
each works out the gradients of its share of every batch. All then take the step that a lone process would.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from io import BytesIO
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from kgalign.compute import state
from kgalign.compute.hardware import choose_device, repeatable
from kgalign.data.errors import KgalignError

T = TypeVar("T")


def led(work: Callable[[], T], device_name: str) -> T:
    """Rank 0 does the `work`, and the others help until it hands them its result."""
    device = choose_device(device_name)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    # The others wait for as long as the leader aligns.
    dist.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo", timeout=timedelta(days=7))
    try:
        result: T = _lead(work) if dist.get_rank() == 0 else _follow(device)
        return result
    finally:
        dist.destroy_process_group()


def _lead(work: Callable[[], T]) -> T:
    try:
        result = work()
    except KgalignError:
        with suppress(RuntimeError):
            _send(None)
        raise
    _send(result)
    return result


def _follow(device: torch.device) -> Any:
    with repeatable(device):
        while True:
            box = [b""]
            dist.broadcast_object_list(box, 0, device=torch.device("cpu"))
            if (message := state.read(BytesIO(box[0]), device)) is None:
                raise KgalignError("rank 0 has stopped, and says why")
            if not callable(message):
                return message
            message()


def _send(message: object) -> None:
    state.write(message, buffer := BytesIO())
    dist.broadcast_object_list([buffer.getvalue()], 0, device=torch.device("cpu"))


def together(task: Callable[[], T]) -> T:
    """Have every process run `task`, each on its own copy of all that it refers to."""
    if _size() > 1:
        _send(task)
    return task()


def share(count: int) -> slice:
    """This process's part of `count` rows."""
    rank = dist.get_rank() if _size() > 1 else 0
    return slice(count * rank // _size(), count * (rank + 1) // _size())


def summed(part: Tensor) -> Tensor:
    if _size() > 1:
        dist.all_reduce(part)
    return part


def joined(rows: Tensor, count: int) -> Tensor:
    """All `count` rows, from each process's `share`."""
    if _size() == 1:
        return rows
    whole = rows.new_zeros(count, *rows.shape[1:])
    whole[share(count)] = rows
    return summed(whole)


def _size() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1
