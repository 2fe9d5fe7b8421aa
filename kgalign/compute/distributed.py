"""The process group that torchrun starts. In a lone process, each function here does next to nothing.

Messages between the processes are safetensors, so receiving one runs no code of its sender's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import numpy as np
import safetensors.numpy
import torch
import torch.distributed as dist
from torch import Tensor

from kgalign.store.state import Arrays, State

LEADER = 0  # This rank sends all messages.
TIMEOUT = timedelta(days=7)  # The other ranks wait for as long as the leader matches the entities.
SUBJECT = "subject"  # This array of a message holds the name of its State's class.


@contextmanager
def process_group(device: torch.device) -> Iterator[None]:
    """Join the other processes that torchrun has started, for the time of the block."""
    backend = "gloo"
    if device.type == "cuda":
        torch.cuda.set_device(device)
        backend = "cpu:gloo,cuda:nccl"
    dist.init_process_group(backend, timeout=TIMEOUT)
    try:
        yield
    finally:
        dist.destroy_process_group()


def process_count() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def rank() -> int:
    return dist.get_rank() if process_count() > 1 else LEADER


def send(message: State) -> None:
    """Send a message from the leader to all other ranks, which must call `receive`."""
    subject = np.frombuffer(type(message).__name__.encode(), np.uint8)
    content = bytearray(safetensors.numpy.save(message.to_arrays() | {SUBJECT: subject}))
    dist.broadcast(torch.tensor([len(content)]), LEADER)
    dist.broadcast(torch.frombuffer(content, dtype=torch.uint8), LEADER)


def receive(*kinds: type[State]) -> State:
    """Wait for the leader's next message, which must be of one of these kinds."""
    length = torch.zeros(1, dtype=torch.long)
    dist.broadcast(length, LEADER)
    content = torch.empty(int(length), dtype=torch.uint8)
    dist.broadcast(content, LEADER)
    arrays: Arrays = safetensors.numpy.load(content.numpy().tobytes())
    kind_by_name = {kind.__name__: kind for kind in kinds}
    return kind_by_name[arrays[SUBJECT].tobytes().decode()].from_arrays(arrays)


def own_rows(count: int) -> slice:
    """Return this process's part of `count` rows."""
    return slice(count * rank() // process_count(), count * (rank() + 1) // process_count())


def summed(part: Tensor) -> Tensor:
    """Add every other process's tensor to `part`, in place, and return it."""
    if process_count() > 1:
        dist.all_reduce(part)
    return part


def gathered(rows: Tensor, count: int) -> Tensor:
    """Return all `count` rows, given this process's `own_rows` of them."""
    if process_count() == 1:
        return rows
    whole = rows.new_zeros(count, *rows.shape[1:])
    whole[own_rows(count)] = rows
    return summed(whole)
