"""Facts as ties between entities, and which ties the links make the same."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.core.arrays import Reals, Sparse, at, blocks, cells, empty, matrix, places, range_pairs, ranges
from kgalign.core.dataset import Rows

PARTNERS = 2  # of a neighbour in one other graph, each counted by its chance
BLOCK = 2**21  # ties looked up at once
LIKELY = 0.3


class Network:
    """Each fact is two edges, one from each end. An edge's role is 2r from the subject, and 2r + 1 from the object.

    A tie is all the edges from one entity to one neighbour.
    """

    def __init__(self, facts: Rows, graphs: Rows, relation_graphs: Rows) -> None:
        self.facts, self.graphs, self.role_graphs = facts, graphs, relation_graphs.repeat(2)
        self.size, self.role_count, self.count = len(graphs), len(self.role_graphs), int(graphs.max()) + 1
        s, r, o = facts[facts[:, 0] != facts[:, 2]].T
        owner, role, other = np.r_[s, o], np.r_[2 * r, 2 * r + 1], np.r_[o, s]
        order = np.lexsort((role, other, owner))
        self.owner, self.role, self.other = owner[order], role[order], other[order]
        # Each tie's first edge, each edge's tie, and each tie's number of edges.
        _, self.first, self.tie, self.width = np.unique(
            self.owner * self.size + self.other, return_index=True, return_inverse=True, return_counts=True
        )
        self.neighbour = self.other[self.first]
        self.degree = np.bincount(self.owner[self.first], minlength=self.size)
        starts = np.r_[0, np.cumsum(self.degree)]
        # Ties are numbered from 1 here, as 0 means none.
        self.ties = sp.csr_array((np.arange(1, starts[-1] + 1), self.neighbour, starts), shape=(self.size, self.size))
        self.plays = matrix(self.owner, self.role, 1, (self.size, self.role_count))
        # How many entities stand in an edge's role to its neighbour: 1 where the edge singles out its owner.
        self.fan = at(self.plays, self.other, self.role ^ 1)
        self._log_size = np.log(np.bincount(graphs) + 1.0)[graphs]

    def rarity(self, entities: Rows, holders: Reals | Rows) -> Reals:
        """From 1 for what one entity has, to 0 for what the whole graph of `entities` has."""
        return np.asarray(np.maximum(1 - np.log(np.maximum(holders, 1)) / self._log_size[entities], 0), np.float32)

    def steps(self) -> Sparse:
        """(entities, entities) a weight for each tie, which is less for one that leads to a hub."""
        weights = self.rarity(self.neighbour, self.degree[self.neighbour]) ** 2
        return sp.csr_array((weights, self.ties.indices, self.ties.indptr), shape=self.ties.shape)

    def spread(self, vectors: Tensor) -> Tensor:
        """The unit sum of each entity's neighbours' vectors."""
        return normalize(torch.from_numpy(self.steps() @ vectors.numpy()))

    def edge_pairs(self, left: Rows, right: Rows) -> tuple[Rows, Rows, Rows]:
        """For pairs of ties: the pair's number, and each edge of the one with each edge of the other."""
        return range_pairs(self.first[left], self.width[left], self.first[right], self.width[right])


class Squares(NamedTuple):
    """A pair of entities, and a tie of each whose two neighbours are linked."""

    pair: Rows
    left: Rows
    right: Rows
    chance: Reals  # of the link between the neighbours


class Overlay:
    """A network under `links`, a symmetric matrix of chances: AlignKGC's SO-overlaps, with links that may be wrong."""

    def __init__(self, network: Network, links: Sparse) -> None:
        self.network, self.links = network, links
        net = network
        x, y, chance = cells(links)
        place = places(x * net.count + net.graphs[y], chance)
        kept = place < PARTNERS
        x, y, chance, place = x[kept], y[kept], chance[kept], place[kept]
        self.partners = np.zeros((PARTNERS, net.size, net.count), np.int64)
        self.chances = np.zeros((PARTNERS, net.size, net.count), np.float32)
        self.partners[place, x, net.graphs[y]], self.chances[place, x, net.graphs[y]] = y, chance
        self.linked: Reals = self.chances.sum(0)  # (entities, graphs)

        kept = (x < y) & (chance > LIKELY)
        x, y, chance = x[kept], y[kept], chance[kept]
        shared = empty((net.role_count, net.role_count))
        matched = np.zeros((len(net.first), net.count))
        for squares in self.squares(x, y):
            weights = squares.chance * chance[squares.pair]
            pair, i, j = net.edge_pairs(squares.left, squares.right)
            shared = shared + matrix(net.role[i], net.role[j], weights[pair], shared.shape)
            for own, other in ((squares.left, squares.right), (squares.right, squares.left)):
                np.add.at(matched, (own, net.graphs[net.neighbour[other]]), weights)
        by_role = matrix(net.role, np.arange(len(net.role)), 1, (net.role_count, len(net.role)))
        self.shared: Sparse = sp.csr_array(shared + shared.T)  # (roles, roles) edges that two roles have in common
        # (roles, graphs): a role's edges with both ends in another graph, and the share that it joins in any role.
        self.possible: Reals = by_role @ (self.linked[net.owner] * self.linked[net.other])
        self.kept: Reals = (by_role @ matched[net.tie] + 1) / (self.possible + 3)

    def implies(self) -> Sparse:
        """(roles, roles) the chance that an edge in the row's role has the column's in another graph (eq. 7)."""
        i, j, shared = cells(self.shared)
        share = shared / (self.possible[i, self.network.role_graphs[j]] + 1)
        return matrix(i, j, np.minimum(share, 1), self.shared.shape)

    def squares(self, x: Rows, y: Rows) -> Iterator[Squares]:
        """Sought from the end with fewer neighbours, so that a hub costs nothing."""
        net = self.network
        swap = net.degree[x] > net.degree[y]
        x, y = np.where(swap, y, x), np.where(swap, x, y)
        for pairs in blocks(net.degree[x], BLOCK):
            pair, left = ranges(net.ties.indptr[x[pairs]], net.degree[x[pairs]])
            pair = pairs[pair]
            seats = net.neighbour[left] * net.count + net.graphs[y][pair]
            for partner, chance in zip(self.partners, self.chances, strict=True):
                tried = np.flatnonzero(chance.ravel()[seats])
                right = at(net.ties, y[pair[tried]], partner.ravel()[seats[tried]])
                hit = tried[right > 0]
                yield Squares(pair[hit], left[hit], right[right > 0] - 1, chance.ravel()[seats[hit]])
