"""An embedding table that is trained by sparse Adagrad."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.adagrad import adagrad

from kgalign.compute.tensors import load_into, to_array
from kgalign.store.state import State

INITIAL_SQUARE = 1e-12  # Adagrad's sums start here, so that no step divides by zero.
BLOCK_PAIRS = 1024


class AlignmentLoss(NamedTuple):
    """The loss Σ weight · ‖x − y‖₁ over pairs of rows, which is the form of AlignKGC's eq. 5, 10, 15 and 17."""

    pairs: Tensor
    """The rows x and y, shape (n, 2)."""
    weights: Tensor
    """The weight of each pair, shape (n,)."""


class TableState(State):
    vectors: np.ndarray
    squares: np.ndarray
    averages: np.ndarray | None = None


class Table:
    """The table holds the `vectors`, and Adagrad's sums of their squared gradients, both of shape (rows, width).

    One sum for each row would take less memory, but costs over ten points of MRR.
    """

    def __init__(self, rows: int, width: int, learning_rate: float, generator: torch.Generator, spread: float) -> None:
        self.vectors = torch.randn(rows, width, generator=generator, device=generator.device).mul_(spread)
        self.squares = torch.full_like(self.vectors, INITIAL_SQUARE)
        self.learning_rate = learning_rate
        self.averages: Tensor | None = None
        """A moving average of the vectors over the epochs, once there is one."""

    @property
    def learned(self) -> Tensor:
        """The vectors to predict with. Their average has less of the noise of the last steps."""
        return self.vectors if self.averages is None else self.averages

    def average(self, rate: float) -> None:
        """Move the average this share of the way to the vectors."""
        self.averages = self.vectors.clone() if self.averages is None else self.averages.lerp_(self.vectors, rate)

    def state(self) -> TableState:
        averages = None if self.averages is None else to_array(self.averages)
        return TableState(vectors=to_array(self.vectors), squares=to_array(self.squares), averages=averages)

    def restore(self, state: TableState) -> None:
        load_into(self.vectors, state.vectors)
        load_into(self.squares, state.squares)
        self.averages = None if state.averages is None else torch.tensor(state.averages, device=self.vectors.device)

    def step(self, rows: Tensor, gradients: Tensor) -> None:
        """Take one step for `rows` (n,), which may repeat, with their `gradients` (n, width)."""
        # This is torch's functional Adagrad. The class imports the compiler, which adds 1.7 s to a command.
        with torch.sparse.check_sparse_tensor_invariants(enable=False):
            adagrad(
                [self.vectors],
                [torch.sparse_coo_tensor(rows[None], gradients, self.vectors.shape)],
                [self.squares],
                [torch.zeros(())],  # This count of steps matters only with a decay.
                has_sparse_grad=True,
                foreach=False,
                lr=self.learning_rate,
                lr_decay=0,
                weight_decay=0,
                eps=0,
                maximize=False,
            )

    def proximal_step(self, loss: AlignmentLoss, share: float) -> None:
        """Take a proximal step on `share` of the loss: each pair narrows its gap, but never crosses over.

        A gradient step on an L1 distance would jump to and fro across zero, and fill Adagrad's sums with that noise.
        """
        partner_counts = torch.bincount(loss.pairs.flatten(), minlength=len(self.vectors))
        for pairs, weights in zip(loss.pairs.split(BLOCK_PAIRS), loss.weights.split(BLOCK_PAIRS), strict=True):
            x, y = pairs.T
            x_rates = self._rates(x)
            y_rates = self._rates(y)
            # This gradient would just close the gap. A row with several partners divides its way among them.
            gaps = self.vectors.index_select(0, y) - self.vectors.index_select(0, x)
            gradients = gaps.div_(x_rates * partner_counts[x, None] + y_rates * partner_counts[y, None])
            limits = share * weights[:, None]
            gradients.clamp_(-limits, limits)
            self.vectors.index_add_(0, x, gradients * x_rates)
            self.vectors.index_add_(0, y, gradients.mul_(-y_rates))

    def _rates(self, rows: Tensor) -> Tensor:
        """Return Adagrad's present learning rate for each number of these rows."""
        return self.squares.index_select(0, rows).rsqrt_().mul_(self.learning_rate)
