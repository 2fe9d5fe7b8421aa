"""How far the facts of different graphs overlap under uncertain links.

These are AlignKGC's overlaps of SO-signatures (eq. 6 and 7), with each fact weighted by the probabilities of its ends'
links. Cypher counts the same under the known links.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from kgalign.data.arrays import (
    Reals,
    Sparse,
    empty_matrix,
    expand_ranges,
    group_ranks,
    nonzeros,
    sparse_matrix,
    split_by_size,
    values_at,
)
from kgalign.data.dataset import Rows
from kgalign.data.parameters.matching import NeighbourParameters
from kgalign.match.adjacency import Adjacency

BLOCK_ARCS = 2**21  # This many arcs are looked up at once.


class SharedNeighbours(NamedTuple):
    """Each row is a pair of entities, with an arc from each, whose two targets are linked."""

    pair: Rows
    left: Rows
    right: Rows
    probability: Reals
    """The probability of the link between the two targets."""


class LinkedNeighbours:
    """The neighbours that two entities share under `links`, a symmetric matrix of probabilities."""

    def __init__(self, adjacency: Adjacency, links: Sparse, parameters: NeighbourParameters) -> None:
        self.adjacency = adjacency
        self.links = links
        x, y, probability = nonzeros(links)
        rank = group_ranks(x * adjacency.graph_count + adjacency.graphs[y], probability)
        kept = rank < parameters.max_partners
        cells = rank[kept], x[kept], adjacency.graphs[y[kept]]
        shape = parameters.max_partners, adjacency.entity_count, adjacency.graph_count
        self.partners = np.zeros(shape, np.int64)
        """Each entity's most probable partners in each graph, shape (ranks, entities, graphs)."""
        self.partners[cells] = y[kept]
        self.probabilities = np.zeros(shape, np.float32)
        """The probabilities of those links, or 0 where there is none."""
        self.probabilities[cells] = probability[kept]
        self.linked: Reals = np.minimum(self.probabilities.sum(0), 1)
        """The probability that an entity is also in another graph, shape (entities, graphs)."""

    def shared(self, x: Rows, y: Rows) -> Iterator[SharedNeighbours]:
        """Yield the pairs' shared neighbours in blocks. The end with fewer is searched, so a hub costs nothing."""
        adjacency = self.adjacency
        swapped = adjacency.degree[x] > adjacency.degree[y]
        x, y = np.where(swapped, y, x), np.where(swapped, x, y)
        for block in split_by_size(adjacency.degree[x], BLOCK_ARCS):
            position, left = expand_ranges(adjacency.arcs.indptr[x[block]], adjacency.degree[x[block]])
            pair = block[position]
            cells = adjacency.arc_target[left] * adjacency.graph_count + adjacency.graphs[y][pair]
            for partners, probabilities in zip(self.partners, self.probabilities, strict=True):
                linked = np.flatnonzero(probabilities.ravel()[cells])
                right = values_at(adjacency.arcs, y[pair[linked]], partners.ravel()[cells[linked]])
                found = linked[right > 0]
                yield SharedNeighbours(
                    pair[found], left[found], right[right > 0] - 1, probabilities.ravel()[cells[found]]
                )


class FactOverlap(LinkedNeighbours):
    """The edges that the roles of different graphs have in common under `links`."""

    def __init__(self, adjacency: Adjacency, links: Sparse, parameters: NeighbourParameters) -> None:
        super().__init__(adjacency, links, parameters)
        rank, x, graph = np.nonzero(self.probabilities > parameters.min_probability)
        y = self.partners[rank, x, graph]
        once = x < y
        link_probabilities = self.probabilities[rank, x, graph][once]

        common = empty_matrix((adjacency.role_count, adjacency.role_count))
        arcs_found = np.zeros((len(adjacency.first_edge), adjacency.graph_count))
        for shared in self.shared(x[once], y[once]):
            weights = shared.probability * link_probabilities[shared.pair]
            pair, i, j = adjacency.edge_pairs(shared.left, shared.right)
            common = common + sparse_matrix(adjacency.role[i], adjacency.role[j], weights[pair], common.shape)
            for own, other in ((shared.left, shared.right), (shared.right, shared.left)):
                np.add.at(arcs_found, (own, adjacency.graphs[adjacency.arc_target[other]]), weights)

        edges = np.arange(len(adjacency.role))
        sum_by_role = sparse_matrix(adjacency.role, edges, 1, (adjacency.role_count, len(edges)))
        self.common: Sparse = sp.csr_array(common + common.T)
        """The expected number of edges that two roles have in common, shape (roles, roles)."""
        self.comparable: Reals = sum_by_role @ (self.linked[adjacency.source] * self.linked[adjacency.target])
        """The expected number of a role's edges that have both ends in another graph, shape (roles, graphs)."""
        self.found: Reals = sum_by_role @ arcs_found[adjacency.arc]
        """The expected number of those whose ends that graph also joins, in any role, shape (roles, graphs)."""

    def implications(self) -> Sparse:
        """Return the probability, given an edge in role i, that its ends' partners have one in role j (eq. 7)."""
        i, j, common = nonzeros(self.common)
        share = common / (self.comparable[i, self.adjacency.role_graphs[j]] + 1)
        return sparse_matrix(i, j, np.minimum(share, 1), self.common.shape)
