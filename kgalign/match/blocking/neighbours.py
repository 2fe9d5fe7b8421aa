"""Blocking by facts: entities whose neighbours are linked become candidates."""

from itertools import permutations

import numpy as np
import scipy.sparse as sp

from kgalign.data.arrays import (
    Reals,
    Sparse,
    concatenate_pairs,
    empty_matrix,
    group_ranks,
    nonzeros,
    scaled_rows,
    sparse_matrix,
    values_at,
)
from kgalign.data.dataset import Rows
from kgalign.data.parameters.matching import BlockingParameters
from kgalign.match.adjacency import Adjacency
from kgalign.match.blocking.index import sparse_nearest
from kgalign.match.overlap import LinkedNeighbours
from kgalign.match.resolver import Resolver

NO_ROLE = -1


def nearest_by_neighbours(
    neighbours: LinkedNeighbours, implications: Sparse, resolver: Resolver, parameters: BlockingParameters
) -> tuple[Rows, Rows]:
    """Return each entity that still needs a partner in a graph with those there that share most neighbours with it.

    An entity's edges are translated into the other graph, by its neighbours' links and the roles' `implications`.
    """
    adjacency = neighbours.adjacency
    saturation = resolver.saturation(neighbours.links)
    is_asking = resolver.unmatched & (saturation <= parameters.settled_probability)
    target_weights = resolver.unmatched * (1 - parameters.linked_penalty * saturation)
    target_weights *= (adjacency.degree[:, None] + 2.0) ** -parameters.degree_exponent
    likeliest_role = _likeliest_roles(adjacency, implications)
    tokens = _EdgeTokens(adjacency)
    edges = np.arange(len(adjacency.source))
    targets = tokens.of(edges, adjacency.target, adjacency.role, np.ones(len(edges)))

    found = []
    for own, other in permutations(range(adjacency.graph_count), 2):
        asking_edges = np.flatnonzero((adjacency.graphs[adjacency.source] == own) & is_asking[adjacency.source, other])
        queries = empty_matrix(targets.shape)
        for partners, probabilities in zip(neighbours.partners, neighbours.probabilities, strict=True):
            edges = asking_edges[probabilities[adjacency.target[asking_edges], other] > 0]
            cells = adjacency.target[edges], other
            roles = likeliest_role[adjacency.role[edges], other]
            queries = queries + tokens.of(edges, partners[cells], roles, probabilities[cells])
        rows = np.flatnonzero((adjacency.graphs == other) & (target_weights[:, own] > 0))
        weighted = scaled_rows(targets[rows], target_weights[rows, own])
        x, y = sparse_nearest(queries, weighted, parameters.nearest_by_neighbours, parameters)
        found.append((x, rows[y]))
    return concatenate_pairs(found)


def _likeliest_roles(adjacency: Adjacency, implications: Sparse) -> Rows:
    """Return the role that each role implies most in each graph, shape (roles, graphs)."""
    i, j, strength = nonzeros(implications)
    is_best = group_ranks(i * adjacency.graph_count + adjacency.role_graphs[j], strength) == 0
    roles = np.full((adjacency.role_count, adjacency.graph_count), NO_ROLE)
    roles[i[is_best], adjacency.role_graphs[j[is_best]]] = j[is_best]
    return roles


class _EdgeTokens:
    """An edge gives its source two tokens: the neighbour, and the neighbour in that role."""

    def __init__(self, adjacency: Adjacency) -> None:
        self._adjacency = adjacency
        degrees = adjacency.role_degrees
        # Each entity has a token for each of its roles. They count from 1, and 0 is a token that nobody has.
        self._numbers = sp.csr_array((np.arange(1, degrees.nnz + 1), degrees.indices, degrees.indptr), degrees.shape)
        self._shape = adjacency.entity_count, adjacency.entity_count + degrees.nnz + 1
        parallel_edges = adjacency.arc_size[adjacency.arc]
        self._neighbour_weights = adjacency.arc_rarity()[adjacency.arc] / parallel_edges
        self._role_weights = adjacency.rarity(adjacency.target, adjacency.fan_in) / np.sqrt(parallel_edges)

    def of(self, edges: Rows, neighbours: Rows, roles: Rows, weights: Reals) -> Sparse:
        """Return the tokens of the edges' sources, as if the edges led to these neighbours in these roles."""
        in_role = values_at(self._numbers, neighbours, np.maximum(roles, 0) ^ 1) * (roles != NO_ROLE)
        columns = np.r_[neighbours, self._adjacency.entity_count + in_role]
        values = np.r_[self._neighbour_weights[edges] * weights, self._role_weights[edges] * weights]
        return sparse_matrix(np.tile(self._adjacency.source[edges], 2), columns, values, self._shape)
