"""Short walks from each entity along entities with no name, to find the values that describe it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kgalign.data.arrays import Mask, Reals, group_ranks, sorted_join, values_at
from kgalign.data.dataset import Rows
from kgalign.data.parameters.values import ValueParameters
from kgalign.match.adjacency import Adjacency


class Walks(NamedTuple):
    """Walks of one length. All columns but `paths` have a row for each walk."""

    origin: Rows
    previous: Rows
    end: Rows
    weight: Reals
    path: Rows
    """The walk's row of `paths`."""
    paths: Rows
    """The distinct sequences of roles, shape (paths, length)."""

    def where(self, kept: Mask) -> "Walks":
        return Walks(*(column[kept] for column in self[:-1]), self.paths)  # type: ignore[call-arg, arg-type]


def walks_from(origins: Rows, adjacency: Adjacency, is_named: Mask, parameters: ValueParameters) -> Iterator[Walks]:
    """Yield the heaviest walks of each length from 1. A walk never turns back, and goes no further than a name."""
    edges, weights = _walkable_edges(adjacency, parameters)
    walks = Walks(origins, origins, origins, np.ones(len(origins)), np.zeros_like(origins), np.empty((1, 0), np.int64))
    for _ in range(parameters.max_steps):
        walk, position = sorted_join(walks.end, adjacency.source[edges])
        edge = edges[position]
        origin, end = walks.origin[walk], adjacency.target[edge]
        weight = walks.weight[walk] * weights[edge]
        kept = np.flatnonzero((end != walks.previous[walk]) & (end != origin))
        kept = kept[group_ranks(origin[kept], weight[kept]) < parameters.max_reached_entities]

        path_codes = walks.path[walk[kept]] * adjacency.role_count + adjacency.role[edge[kept]]
        distinct_codes, path = np.unique(path_codes, return_inverse=True)
        earlier_path, last_role = np.divmod(distinct_codes, adjacency.role_count)
        paths = np.c_[walks.paths[earlier_path], last_role]
        walks = Walks(origin[kept], walks.end[walk[kept]], end[kept], weight[kept], path, paths)
        yield walks
        walks = walks.where(~is_named[walks.end])


def _walkable_edges(adjacency: Adjacency, parameters: ValueParameters) -> tuple[Rows, Reals]:
    """Return the edges that a walk may take, and the share of a value's weight that each edge keeps."""
    siblings = values_at(adjacency.role_degrees, adjacency.source, adjacency.role)
    is_backward = adjacency.role % 2 == 1
    forward_weights = np.where(adjacency.fan_in == 1, parameters.part_weight, parameters.shared_weight)
    weights = np.where(is_backward, parameters.backward_weight, forward_weights) / siblings**parameters.sibling_exponent
    edges = np.flatnonzero(siblings <= np.where(is_backward, parameters.max_subjects, parameters.max_objects))
    is_heavy = group_ranks(adjacency.source[edges], weights[edges]) < parameters.max_reached_entities
    return edges[is_heavy], weights
