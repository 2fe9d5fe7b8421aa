"""Candidate pairs, the type that blocking hands to the later stages."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kgalign.data.arrays import Mask, Reals, Sparse, group_maxima, group_sums, nonzeros, symmetric_matrix
from kgalign.data.dataset import Rows


@dataclass(frozen=True)
class Pairs:
    """Pairs (x, y) of entities, or of relations, by their rows.

    A query asks for a row's partners in one graph. Each pair is a candidate in two queries: that of x in the graph of
    y, and that of y in the graph of x.
    """

    x: Rows
    y: Rows
    graphs: Rows
    """The number of the graph of every row, whether it is in a pair or not."""

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def graph_count(self) -> int:
        return count_graphs(self.graphs)

    @property
    def query_count(self) -> int:
        return len(self.graphs) * self.graph_count

    @cached_property
    def queries(self) -> Rows:
        """The numbers of each pair's two queries, shape (2, pairs)."""
        return np.stack([self.query_numbers(self.x, self.y), self.query_numbers(self.y, self.x)])

    def query_numbers(self, asking: Rows, candidates: Rows) -> Rows:
        """Return the query in which each of the `candidates` is an answer for the row that is `asking`."""
        return asking * self.graph_count + self.graphs[candidates]

    def candidates(self, sides: Rows, positions: Rows) -> Rows:
        """Return the candidate in one query of each of some pairs: y on side 0, where x asks, and x on side 1."""
        return np.where(sides, self.x[positions], self.y[positions])

    def where(self, kept: Mask | Rows) -> "Pairs":
        return replace(self, x=self.x[kept], y=self.y[kept])

    def links(self, probabilities: Reals, threshold: float) -> Sparse:
        """Return a symmetric matrix of the probabilities that lie above the threshold."""
        kept = probabilities > threshold
        return symmetric_matrix(self.x[kept], self.y[kept], probabilities[kept], len(self.graphs))

    def sums_by_graphs(self, values: Reals) -> Reals:
        """Return the sum of the pairs' values between each two graphs, as a symmetric table (graphs, graphs)."""
        count = self.graph_count
        table = group_sums(self.graphs[self.x] * count + self.graphs[self.y], values, count**2).reshape(count, count)
        return table + table.T

    def query_maxima(self, scores: Reals) -> Reals:
        """Return the best score in each pair's two queries, shape (2, pairs). Scores are 0 or more."""
        return group_maxima(self.queries.ravel(), np.tile(scores, 2), self.query_count)[self.queries]

    def is_runner_up(self, scores: Reals) -> Mask:
        """Return whether a pair has the second best score in each of its two queries, shape (2, pairs)."""
        beaten = scores * (scores < self.query_maxima(scores))
        second_best = group_maxima(self.queries.ravel(), beaten.ravel(), self.query_count)[self.queries]
        return np.asarray((scores == second_best) & (scores > 0))


def count_graphs(graphs: Rows) -> int:
    return int(graphs.max(initial=0)) + 1


def best_link_by_graph(links: Sparse, graphs: Rows) -> Reals:
    """Return the probability of each row's best link into each graph, shape (rows, graphs)."""
    x, y, probabilities = nonzeros(links)
    pairs = Pairs(x, y, graphs)
    best = group_maxima(pairs.query_numbers(x, y), probabilities, pairs.query_count)
    return best.reshape(-1, pairs.graph_count)
