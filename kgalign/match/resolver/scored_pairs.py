"""Unordered pairs of rows, each with a confidence."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from kgalign.data.arrays import NO_ROWS, Mask, Reals, Sparse, nonzeros, symmetric_matrix, unordered_pair_codes
from kgalign.data.dataset import Rows


@dataclass(frozen=True)
class ScoredPairs:
    """Each array has the shape (pairs,)."""

    x: Rows
    y: Rows
    confidences: Reals

    @classmethod
    def of(cls, symmetric: Sparse) -> Self:
        return cls(*nonzeros(sp.triu(symmetric)))

    @classmethod
    def joined(cls, *parts: "ScoredPairs") -> Self:
        return cls(
            np.concatenate([NO_ROWS, *(part.x for part in parts)]),
            np.concatenate([NO_ROWS, *(part.y for part in parts)]),
            np.concatenate([np.empty(0, np.float32), *(part.confidences for part in parts)]),
        )

    @property
    def ends(self) -> Rows:
        """The two rows of each pair, shape (pairs, 2)."""
        return np.column_stack([self.x, self.y])

    def where(self, kept: Mask | Rows) -> "ScoredPairs":
        """Return the pairs that a mask or a list of positions picks."""
        return ScoredPairs(self.x[kept], self.y[kept], self.confidences[kept])

    def without(self, is_dropped: Mask) -> "ScoredPairs":
        """Return the pairs in which neither row is dropped."""
        return self.where(~is_dropped[self.x] & ~is_dropped[self.y])

    def at_least(self, threshold: float) -> "ScoredPairs":
        return self.where(self.confidences >= threshold)

    def best_first(self) -> "ScoredPairs":
        return self.where(np.argsort(-self.confidences, kind="stable"))

    def distinct(self) -> "ScoredPairs":
        """Return each pair of two different rows once, with its best confidence and its lower row first, sorted."""
        pairs = self.where(self.x != self.y).best_first()
        _, first = np.unique(unordered_pair_codes(pairs.x, pairs.y), return_index=True)
        x, y = np.sort(pairs.ends[first]).T
        return ScoredPairs(x, y, pairs.confidences[first])

    def moved_to(self, rows: Rows) -> "ScoredPairs":
        """Return the `distinct` pairs that result from giving each end the row that `rows` has for it."""
        return ScoredPairs(rows[self.x], rows[self.y], self.confidences).distinct()

    def matrix(self, size: int) -> Sparse:
        """Return the confidences of distinct pairs as a symmetric matrix (size, size)."""
        return symmetric_matrix(self.x, self.y, self.confidences, size)
