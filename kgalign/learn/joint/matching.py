"""From the odds of single pairs to the chances of links, given that a row has at most one partner in a graph."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgalign.core.arrays import Mask, Reals, Sparse, cells, maxima, sums, symmetric
from kgalign.core.dataset import Rows

SWEEPS = 6
LIMIT = 25  # on log-odds, so that a sum less one of its terms keeps its precision


@dataclass(frozen=True)
class Candidates:
    """Pairs of rows of different graphs. A seat is a row's one place for a partner in one other graph."""

    x: Rows
    y: Rows
    graphs: Rows
    count: int  # of graphs

    @cached_property
    def seats(self) -> Rows:
        """(2, pairs): the seat that each pair asks of x, and of y."""
        return np.stack([self.x * self.count + self.graphs[self.y], self.y * self.count + self.graphs[self.x]])

    @property
    def seat_count(self) -> int:
        return len(self.graphs) * self.count

    def links(self, chances: Reals, least: float) -> Sparse:
        """The pairs whose chance is above `least`, as a symmetric matrix."""
        return symmetric(self.x[chances > least], self.y[chances > least], chances[chances > least], len(self.graphs))

    def taken(self, links: Sparse) -> Reals:
        """(rows, graphs): the highest chance among `links` in each seat."""
        x, y, chance = cells(links)
        return maxima(x * self.count + self.graphs[y], chance, self.seat_count).reshape(-1, self.count)

    def seconds(self, chances: Reals) -> Mask:
        """(2, pairs): whether the pair is the second choice of the seat at that end."""
        rest = [chances * (chances < maxima(seats, chances, self.seat_count)[seats]) for seats in self.seats]
        best = [maxima(seats, own, self.seat_count)[seats] for seats, own in zip(self.seats, rest, strict=True)]
        return np.asarray((chances == np.stack(best)) & (chances > 0))

    def vacancies(self, logits: Reals) -> Reals:
        """(2, pairs): the log chance that the seat at the pair's other end is not taken by a rival.

        This is belief propagation over matchings (Williams and Lau, 2014). Unlike Sinkhorn's scaling, it does not
        count a pair as its own rival, and so leaves a lone pair its own odds.
        """
        odds, rivalry = np.exp(logits.clip(-LIMIT, LIMIT).astype(np.float64)), np.ones((2, len(logits)))
        bids = np.empty_like(odds)
        for _ in range(SWEEPS):
            for side, seats in enumerate(self.seats):
                np.divide(odds, rivalry[side], out=bids)
                (sums(seats, bids, self.seat_count) + 1).take(seats, out=rivalry[1 - side], mode="clip")
                rivalry[1 - side] -= bids
        return np.asarray(np.negative(np.log(rivalry, out=rivalry), out=rivalry))

    def chances(self, logits: Reals) -> Reals:
        """The chance of each pair. Those of one seat add up to 1 at most, and the rest is that of no match."""
        bids = np.exp(logits.clip(-LIMIT, LIMIT) + self.vacancies(logits))
        shares = [
            own / (1 + sums(seats, own, self.seat_count)[seats]) for seats, own in zip(self.seats, bids, strict=True)
        ]
        return np.asarray(np.minimum(*shares))
