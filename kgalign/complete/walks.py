"""The paths that follow some roles from an entity, for many entities at once."""

from typing import NamedTuple

import numpy as np

from kgalign.data.arrays import Mask, expand_ranges, sparse_matrix, values_at
from kgalign.data.dataset import Rows

NO_GROUP = -1


class Paths(NamedTuple):
    """Each path has a row. No node occurs twice on a path."""

    walks: Rows
    """The number of the walk that found each path."""
    stops: list[Rows]
    """The nodes on the paths, from where they start to where they end."""
    branching: Rows
    """The product of the steps' numbers of choices. A random walk takes the path once in this many times."""

    def where(self, chosen: Rows | Mask) -> "Paths":
        return Paths(self.walks[chosen], [nodes[chosen] for nodes in self.stops], self.branching[chosen])


class Walker:
    """An edge group is all of one node's edges in one role. Roles are numbered as those of an `Adjacency` are."""

    def __init__(self, facts: Rows, node_count: int, role_count: int) -> None:
        """The `facts` (n, 3) may repeat. Loops are left out."""
        subjects, relations, objects = facts[facts[:, 0] != facts[:, 2]].T
        self.node_count = node_count
        self.role_count = role_count
        codes = np.r_[subjects, objects] * role_count + np.r_[2 * relations, 2 * relations + 1]
        group_codes, groups = np.unique(codes, return_inverse=True)
        self.group_nodes, self.group_roles = np.divmod(group_codes, role_count)
        self.has_role = sparse_matrix(self.group_nodes, self.group_roles, 1, (node_count, role_count))
        """A matrix (nodes, roles) with 1 for each edge group."""
        self._group_numbers = self.has_role.astype(np.int64)
        self._group_numbers.data = np.arange(1, len(group_codes) + 1)
        self.targets = sparse_matrix(groups, np.r_[objects, subjects], 1, (len(group_codes), node_count)).sign()
        """A matrix (groups, nodes) with 1 for each node that an edge group leads to."""
        self.group_sizes = np.r_[np.diff(self.targets.indptr), 0].astype(np.int64)
        """The number of edges in each group, and last a 0 for NO_GROUP."""

    def groups(self, nodes: Rows, roles: Rows) -> Rows:
        """Return the edge group of each node and role, or NO_GROUP."""
        return np.asarray(values_at(self._group_numbers, nodes, roles) - 1)

    def follow(self, starts: Rows, roles: Rows, max_branching: int) -> Paths:
        """Return the paths of walks that each leave one of `starts` (n,) along its row of `roles` (n, steps).

        A path with more than `max_branching` is given up, so no walk finds more paths than that.
        """
        paths = Paths(np.arange(len(starts)), [starts], np.ones(len(starts), np.int64))
        for step_roles in roles.T:
            paths = self._extended(paths, step_roles[paths.walks], max_branching)
        return paths

    def _extended(self, paths: Paths, roles: Rows, max_branching: int) -> Paths:
        groups = self.groups(paths.stops[-1], roles)
        sizes = self.group_sizes[groups]
        branching = paths.branching * sizes
        rows, cells = expand_ranges(self.targets.indptr[groups], sizes * (branching <= max_branching))
        ends = self.targets.indices[cells].astype(np.int64)
        is_new = np.ones(len(rows), bool)
        for nodes in paths.stops[:-1]:
            is_new &= nodes[rows] != ends
        earlier = paths._replace(branching=branching).where(rows[is_new])
        return earlier._replace(stops=[*earlier.stops, ends[is_new]])
