"""Which device to use, and in which precision to multiply on it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn.functional import linear

from kgalign.core.errors import KgalignError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise KgalignError(f"torch finds no device {name} on this machine; use --device cpu")
    return device


def product_dtype(device: torch.device) -> torch.dtype:
    """bf16 where the hardware has instructions for it. Emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def multiplier(rows: Tensor) -> Callable[[Tensor], Tensor]:
    """A function from vectors (n, d) to their dot products (n, m) with `rows` (m, d), in fp32."""
    if rows.device.type != "cpu" or not torch.backends.mkldnn.is_available():
        rows = rows.float()
        return lambda vectors: linear(vectors.float(), rows)
    # torch gives plain fp32 tensors to MKL, which on AMD processors is three times slower than oneDNN.
    rows = rows.float().to_mkldnn()
    return lambda vectors: linear(vectors.float().to_mkldnn(), rows).to_dense()


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """CUDA adds into shared rows in any order unless told not to. The CPU kernels in use here are ordered."""
    before = torch.are_deterministic_algorithms_enabled()
    if device.type == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        if device.type == "cuda":
            torch.use_deterministic_algorithms(before)
