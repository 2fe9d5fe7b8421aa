"""Which device to use, and in which precision to multiply on it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor
from torch.nn.functional import linear

from kgalign.data.errors import KgalignError

_TRAINING_DEVICE: ContextVar[torch.device | None] = ContextVar("device", default=None)


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    # torchrun starts a process for each of a machine's GPUs.
    device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if name == "cuda" else name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise KgalignError(f"torch finds no device {name} on this machine; use --device cpu")
    return device


def product_dtype(device: torch.device) -> torch.dtype:
    """Return bf16 where the hardware has instructions for it, and else fp32, which is faster than emulated bf16."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def multiplier(rows: Tensor) -> Callable[[Tensor], Tensor]:
    """Return a function from vectors (n, d) to their dot products (n, m) with `rows` (m, d), in fp32.

    It multiplies on the training's device, or else on any GPU, and answers on the device of the vectors.
    """
    device = _TRAINING_DEVICE.get() or choose_device("auto")
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        rows = rows.to(device, torch.float32)
        return lambda vectors: linear(vectors.to(device, torch.float32), rows).to(vectors.device)
    # torch gives plain fp32 tensors to MKL, which on AMD processors is three times slower than oneDNN.
    rows = rows.float().to_mkldnn()
    return lambda vectors: linear(vectors.float().to_mkldnn(), rows).to_dense()


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Compute on `device` within the block, with the same results each time.

    CUDA adds into shared rows in any order unless it is told not to. The CPU's kernels are ordered anyway.
    """
    was_deterministic = torch.are_deterministic_algorithms_enabled()
    token = _TRAINING_DEVICE.set(device)
    if device.type == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        _TRAINING_DEVICE.reset(token)
        if device.type == "cuda":
            torch.use_deterministic_algorithms(was_deterministic)
