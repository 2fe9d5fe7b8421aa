"""A fixed sparse matrix as a layer, on any device."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class Sums:
    """Multiplies by `table`. Its transpose is kept for the gradient, so no step sorts or scatters."""

    def __init__(self, table: Any, device: torch.device) -> None:
        self._forth, self._back = (_parts(sp.csr_array(side), device) for side in (table, table.T))

    def __call__(self, vectors: Tensor) -> Tensor:
        product: Tensor = _Product.apply(vectors, self._forth, self._back)
        return product


def _parts(table: Any, device: torch.device) -> tuple[Tensor, ...]:
    parts = table.indices.astype(np.int64), table.indptr[:-1].astype(np.int64), table.data.astype(np.float32)
    return tuple(torch.from_numpy(part).to(device) for part in parts)


def _times(parts: tuple[Tensor, ...], vectors: Tensor) -> Tensor:
    columns, starts, weights = parts
    return embedding_bag(columns, vectors.detach().contiguous(), starts, mode="sum", per_sample_weights=weights)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, vectors: Tensor, forth: tuple[Tensor, ...], back: tuple[Tensor, ...]) -> Tensor:
        ctx.back = back
        return _times(forth, vectors)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _times(ctx.back, gradients[0]), None, None


def unit(vectors: Tensor) -> Tensor:
    """Rows of length 1, but for those near zero, which stay there."""
    return vectors * (vectors.square().sum(1, keepdim=True) + 1e-4).rsqrt()
