"""How likely a node is to be the missing end of an edge, given only how many edges of that role it has."""

import numpy as np

from kgalign.complete.walks import Walker
from kgalign.data.arrays import Reals, sparse_matrix, values_at
from kgalign.data.dataset import Rows

SMOOTHING = 5  # The counts are as if this many more nodes had shown that edges go where there are edges already.


class LackingEdges:
    """This is the Good–Turing estimate.

    An edge that goes missing from a node with k + 1 of its role leaves that node among those with k. So where nearly
    all have one parent, it is an orphan that lacks one, and where some have many fans, it is those that lack one.
    """

    def __init__(self, walker: Walker) -> None:
        self._walker = walker
        sizes = walker.group_sizes[:-1]
        roles = np.arange(walker.role_count)
        without_role = walker.node_count - np.bincount(walker.group_roles, minlength=walker.role_count)
        self._node_counts = sparse_matrix(
            np.r_[walker.group_roles, roles],
            np.r_[sizes, np.zeros_like(roles)],
            np.r_[np.ones_like(sizes), without_role],
            (walker.role_count, sizes.max(initial=0) + 2),
        )
        """The number of nodes that have each number of edges in a role, shape (roles, numbers)."""

    def of(self, nodes: Rows, roles: Rows) -> Reals:
        """Return how many edges in each role each node is expected to lack, up to a factor."""
        degrees = self._walker.group_sizes[self._walker.groups(nodes, roles)]
        with_as_many = values_at(self._node_counts, roles, degrees)
        with_one_more = values_at(self._node_counts, roles, degrees + 1)
        return np.asarray(((degrees + 1) * with_one_more + SMOOTHING * (degrees + 0.5)) / (with_as_many + SMOOTHING))
