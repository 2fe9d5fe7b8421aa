"""How likely a pair is before any evidence, which depends on how far its two graphs overlap."""

from dataclasses import dataclass, replace

import numpy as np

from kgalign.core.arrays import Mask, Reals, Sparse, at, sums
from kgalign.learn.joint.matching import Candidates

LEAST, MOST = 0.01, 0.85
ASSUMED, WEIGHT = 0.3, 20  # the overlap before any evidence, and for how many seats that counts


@dataclass(frozen=True)
class Prior:
    seats: Reals  # (graphs, graphs): rows of the one that no known link gives a partner in the other, plus 1
    overlap: Reals  # (graphs, graphs): the share of the fewer of these seats that have a match

    @property
    def _matched(self) -> Reals:
        return self.overlap * np.minimum(self.seats, self.seats.T)

    def at_least(self, overlap: float) -> "Prior":
        return replace(self, overlap=np.maximum(self.overlap, overlap))

    def absent(self) -> Reals:
        """(graphs, graphs) the share of seats with no match."""
        return 1 - self._matched / self.seats

    def logits(self, pairs: Candidates) -> Reals:
        """Scaled by the graphs' size, so that a judge's weights mean the same for small graphs and large ones."""
        alone = self.seats - self._matched
        odds = self._matched * np.sqrt(self.seats * self.seats.T) / (alone * alone.T)
        return np.asarray(np.log(odds)[pairs.graphs[pairs.x], pairs.graphs[pairs.y]])

    def fitted(self, pairs: Candidates, logits: Reals, hidden: Sparse) -> "Prior":
        """With the overlap that the judge's `logits` suggest.

        Where only half of the `hidden` links are found again, there are twice as many matches as were found.
        """
        chances = pairs.chances(logits + self.logits(pairs))
        between, found = pairs.graphs[pairs.x] * pairs.count + pairs.graphs[pairs.y], chances > 0.5
        matched = sums(between, chances, self.seats.size)
        if hidden.nnz:
            recall = (at(hidden, pairs.x[found], pairs.y[found]).sum() + 1) / (hidden.nnz / 2 + 1)
            matched = np.maximum(matched, (sums(between, chances * found, self.seats.size) + 1) / recall)
        table = matched.reshape(self.seats.shape)
        overlap = (table + table.T + ASSUMED * WEIGHT) / (np.minimum(self.seats, self.seats.T) + WEIGHT)
        return replace(self, overlap=np.clip(overlap, LEAST, MOST))


def count_seats(free: Mask, pairs: Candidates) -> Reals:
    return np.array([free[pairs.graphs == graph].sum(0) + 1.0 for graph in range(pairs.count)])
