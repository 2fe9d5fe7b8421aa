"""An embedding table with sparse Adagrad updates."""

from typing import NamedTuple

import torch
from torch import Tensor

HOST = "cpu"


class Pull(NamedTuple):
    """The loss term Σ weight · ‖x − y‖₁ over pairs of rows: the shape of AlignKGC's eq. 5, 10, 15 and 17."""

    pairs: Tensor  # (n, 2)
    weights: Tensor  # (n,)


class Table:
    """One sum of squares for each number: one for each row would be smaller, and costs over ten points of MRR."""

    def __init__(self, rows: int, width: int, rate: float, generator: torch.Generator, spread: float = 1e-3) -> None:
        self.vectors = torch.randn(rows, width, generator=generator, device=generator.device).mul_(spread)
        self.squares = torch.full_like(self.vectors, 1e-12)
        self.rate, self._place = rate, torch.zeros(rows, dtype=torch.long, device=generator.device)

    def descend(self, rows: Tensor, gradients: Tensor) -> None:
        """One step for `rows` (n,), which may repeat, with `gradients` (n, width)."""
        rows, sums = self._summed(rows, gradients)
        squares = self.squares.index_select(0, rows).addcmul_(sums, sums)
        self.squares.index_copy_(0, rows, squares)
        vectors = self.vectors.index_select(0, rows).addcmul_(sums, squares.rsqrt_(), value=-self.rate)
        self.vectors.index_copy_(0, rows, vectors)

    def _summed(self, rows: Tensor, gradients: Tensor) -> tuple[Tensor, Tensor]:
        """Rows, each with the sum of its gradients. Finding the distinct ones would make a GPU wait for the host."""
        if rows.device.type == HOST:
            rows, places = rows.unique(return_inverse=True)
            return rows, gradients.new_zeros(len(rows), gradients.shape[1]).index_add_(0, places, gradients)
        self._place[rows] = torch.arange(len(rows), device=rows.device)
        places = self._place[rows]
        return rows, torch.zeros_like(gradients).index_add_(0, places, gradients).index_select(0, places)

    def pull(self, term: Pull, share: float) -> None:
        """A proximal step on `share` of the term: each pair closes its gap, but never crosses over.

        A gradient step on an L1 distance would jump to and fro across zero, and fill Adagrad's sums with that noise.
        """
        partners = torch.bincount(term.pairs.flatten(), minlength=len(self.vectors))
        for pairs, weights in zip(term.pairs.split(1024), term.weights.split(1024), strict=True):
            x, y = pairs.T
            x_step, y_step = self._steps(x), self._steps(y)
            # A row with several partners divides its way among them.
            inertia = x_step * partners[x, None] + y_step * partners[y, None]
            limit = share * weights[:, None]
            force = (self.vectors.index_select(0, y) - self.vectors.index_select(0, x)).div_(inertia)
            force.clamp_(-limit, limit)
            self.vectors.index_add_(0, x, force * x_step)
            self.vectors.index_add_(0, y, force.mul_(-y_step))

    def _steps(self, rows: Tensor) -> Tensor:
        return self.squares.index_select(0, rows).rsqrt_().mul_(self.rate)
