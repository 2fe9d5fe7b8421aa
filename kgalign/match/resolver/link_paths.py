"""What follows from chains of links, in the clusters that hold several rows of one graph.

Such a cluster may be large, so it never gets a link for each of its pairs. Two of its members are the same if every
link on a path between them is right, so their confidence is the product along the surest path.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from kgalign.data.arrays import (
    NO_ROWS,
    Indices,
    Mask,
    Reals,
    Sparse,
    nonzeros,
    sparse_matrix,
    symmetric_matrix,
    unique_pairs,
    values_at,
)
from kgalign.data.clusters import connected_clusters, extended_clusters, first_members, member_matrix
from kgalign.data.dataset import Rows
from kgalign.match.resolver.one_to_one import LINK_THRESHOLD, MAX_PREDICTED_CONFIDENCE
from kgalign.match.resolver.scored_pairs import ScoredPairs

STEP_COST = 1e-9  # Even a known link costs this much, so that of two equally sure paths the shorter is taken.
BLOCK_ROWS = 256  # The paths from this many rows are searched at once.


def spanning_pairs(graphs: Rows, labels: Rows) -> tuple[Rows, Rows]:
    """Pair each row with its cluster's first member in every graph. Without duplicates, these are all its pairs."""
    firsts = np.unique(first_members(labels, graphs))
    firsts_by_cluster = sparse_matrix(labels[firsts], firsts, 1, (labels.max(initial=0) + 1, len(labels)))
    x, y, _ = nonzeros(firsts_by_cluster[labels])
    return unique_pairs(x[x != y], y[x != y])


@dataclass(frozen=True)
class LinkPaths:
    """The clusters that known and predicted links make. Only those with duplicates have paths."""

    graphs: Rows
    known: Rows
    """Each row's cluster under the known links."""
    links: ScoredPairs
    """The predicted links, which are distinct and join different known clusters."""
    min_confidence: float = LINK_THRESHOLD
    """Any two members of a cluster have at least this confidence, however long their path."""

    @cached_property
    def labels(self) -> Rows:
        return extended_clusters(self.known, self.links.ends)

    @cached_property
    def has_duplicates(self) -> Mask:
        """Whether each row's cluster holds several rows of any one graph."""
        is_later = self._first_in_graph != np.arange(len(self.graphs))
        return np.isin(self.labels, self.labels[is_later])

    def implied_links(self) -> ScoredPairs:
        """Return the fewest further links with which no user needs to follow a chain through another graph.

        With them, each member has a link into every other graph of its cluster, and a graph's own links connect its
        duplicates.
        """
        graphs = np.unique(self.graphs[self.has_duplicates])
        return ScoredPairs.joined(self._links_inside_graphs(), *map(self._links_into, graphs)).distinct()

    def confidences(self, rows: Rows) -> Sparse:
        """Return the confidence between some rows and each other member of their clusters, shape (rows, all rows)."""
        # This module is slow to load, and a run without duplicates does without it.
        from scipy.sparse.csgraph import dijkstra

        found: list[tuple[Indices, Indices, Reals]] = [(NO_ROWS, NO_ROWS, np.empty(0))]
        positions = np.flatnonzero(self.has_duplicates[rows])
        for start in range(0, len(positions), BLOCK_ROWS):
            block = positions[start : start + BLOCK_ROWS]
            members = np.sort(self._members[np.unique(self.labels[rows[block]])].indices)
            costs = dijkstra(self._costs[members][:, members], indices=np.searchsorted(members, rows[block]))
            i, j = np.nonzero(np.isfinite(costs) & (costs > 0))
            found.append((block[i], members[j], costs[i, j]))
        positions, others, costs = map(np.concatenate, zip(*found, strict=True))
        confidences = self._confidences(rows[positions], others, costs)
        return sparse_matrix(positions, others, confidences, (len(rows), len(self.graphs)))

    def links_to_nearest(self, targets: Rows) -> ScoredPairs:
        """Pair each other row x that has a path to any of the `targets` with the target y of its surest path."""
        from scipy.sparse.csgraph import dijkstra

        costs, _, nearest = dijkstra(self._costs, indices=targets, min_only=True, return_predecessors=True)
        x = np.flatnonzero(np.isfinite(costs) & (costs > 0))
        y = nearest[x].astype(np.int64)
        return ScoredPairs(x, y, self._confidences(x, y, costs[x]))

    def path(self, x: int, y: int) -> list[int]:
        """Return the rows on the surest path between two members. A chain of known links is one step."""
        from scipy.sparse.csgraph import dijkstra

        _, (next_rows,) = dijkstra(self._costs, indices=[y], return_predecessors=True)
        rows = [x]
        while next_rows[rows[-1]] >= 0:
            row = int(next_rows[rows[-1]])
            if len(rows) > 1 and self.known[rows[-2]] == self.known[rows[-1]] == self.known[row]:
                rows.pop()
            rows.append(row)
        return rows

    @cached_property
    def _first_in_graph(self) -> Rows:
        return first_members(self.labels, self.graphs)

    @cached_property
    def _members(self) -> Sparse:
        return member_matrix(self.labels)

    @cached_property
    def _direct_confidences(self) -> Sparse:
        return self.links.matrix(len(self.graphs))

    @cached_property
    def _costs(self) -> Sparse:
        """The negative log confidence of each link. A known cluster is a star around its first member."""
        size = len(self.graphs)
        links = self.links.where(self.has_duplicates[self.links.x])
        firsts = first_members(self.known)
        later = np.flatnonzero(self.has_duplicates & (firsts != np.arange(size)))
        predicted = symmetric_matrix(links.x, links.y, STEP_COST - np.log(links.confidences), size)
        return sp.csr_array(predicted + symmetric_matrix(later, firsts[later], STEP_COST, size))

    def _confidences(self, x: Rows, y: Rows, costs: Reals) -> Reals:
        """Return the confidences of pairs whose paths have these costs. A pair with a link keeps that link's."""
        along_path = np.exp(-costs).clip(self.min_confidence, MAX_PREDICTED_CONFIDENCE)
        direct = values_at(self._direct_confidences, x, y)
        return np.select([self.known[x] == self.known[y], direct > 0], [1, direct], along_path).astype(np.float32)

    def _links_into(self, graph: int) -> ScoredPairs:
        """Return a link for each member of another graph that has no known or predicted one into this graph."""
        is_inside = self.graphs == graph
        has_link = np.isin(self.known, self.known[is_inside])
        has_link[self.links.x[is_inside[self.links.y]]] = True
        has_link[self.links.y[is_inside[self.links.x]]] = True
        nearest = self.links_to_nearest(np.flatnonzero(is_inside & self.has_duplicates))
        return nearest.where(~has_link[nearest.x])

    def _links_inside_graphs(self) -> ScoredPairs:
        """Return a link for each group of duplicates that only other graphs connect with the first of its graph."""
        rows = np.arange(len(self.graphs))
        predicted = self.links.ends[self.graphs[self.links.x] == self.graphs[self.links.y]]
        known = np.column_stack([rows, first_members(self.known, self.graphs)])
        groups = connected_clusters(len(rows), np.concatenate([predicted, known]))
        x = np.flatnonzero((groups == rows) & (self._first_in_graph != rows))
        y = self._first_in_graph[x]
        return ScoredPairs(x, y, values_at(self.confidences(x), np.arange(len(x)), y))
