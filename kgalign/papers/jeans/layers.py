"""The two operations that JEANS's layers are made of: a product with a fixed sparse matrix, and a normalisation."""

from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

MIN_SQUARED_LENGTH = 1e-4  # This keeps the gradient of a length finite near zero.


class _Matrix(NamedTuple):
    """A sparse matrix, in the form in which `embedding_bag` multiplies by it on any device."""

    columns: Tensor
    row_starts: Tensor
    values: Tensor

    @classmethod
    def of(cls, table: Any, device: torch.device) -> Self:
        table = sp.csr_array(table)
        parts = table.indices.astype(np.int64), table.indptr[:-1].astype(np.int64), table.data.astype(np.float32)
        return cls(*(torch.from_numpy(part).to(device) for part in parts))

    def times(self, vectors: Tensor) -> Tensor:
        vectors = vectors.detach().contiguous()
        return embedding_bag(self.columns, vectors, self.row_starts, mode="sum", per_sample_weights=self.values)


class SparseLayer:
    """This multiplies by a fixed matrix. Its transpose is kept for the gradient, so that no step sorts or scatters."""

    def __init__(self, table: Any, device: torch.device) -> None:
        self._matrix = _Matrix.of(table, device)
        self._transpose = _Matrix.of(table.T, device)

    def __call__(self, vectors: Tensor) -> Tensor:
        product: Tensor = _Product.apply(vectors, self._matrix, self._transpose)
        return product


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, vectors: Tensor, matrix: _Matrix, transpose: _Matrix) -> Tensor:
        ctx.transpose = transpose
        return matrix.times(vectors)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transpose.times(gradients[0]), None, None


def soft_normalise(vectors: Tensor) -> Tensor:
    """Return the rows scaled to length 1, except that rows near zero stay there."""
    return vectors * (vectors.square().sum(1, keepdim=True) + MIN_SQUARED_LENGTH).rsqrt()
