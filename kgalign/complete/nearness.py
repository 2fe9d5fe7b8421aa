"""How near two nodes are, by a diffusion that reaches further than rules do and heeds no roles."""

from functools import reduce
from operator import add

import numpy as np
import scipy.sparse as sp

from kgalign.complete.walks import Walker
from kgalign.compute.sparse_search import pruned_product
from kgalign.data.arrays import Reals, Sparse, group_sums, nonzeros, sparse_matrix
from kgalign.data.dataset import Rows
from kgalign.data.parameters.completion import NearnessParameters

STEPS = 6  # The reranker has a feature for each.


class Nearness:
    def __init__(self, walker: Walker, parameters: NearnessParameters) -> None:
        self._walker = walker
        self._parameters = parameters
        groups, targets, _ = nonzeros(walker.targets)
        shape = walker.node_count, walker.node_count
        arcs = sparse_matrix(walker.group_nodes[groups], targets, 1, shape)
        degrees = np.diff(arcs.indptr)
        x, y, _ = nonzeros(arcs)
        passes_on = degrees[x] <= parameters.max_degree
        x, y = x[passes_on], y[passes_on]
        self._transitions = sparse_matrix(x, y, 1 / np.sqrt(1.0 * degrees[x] * degrees[y]), shape)

    def spread(self, nodes: Rows) -> list[Sparse]:
        """Return, for each number of STEPS, how much of each node's weight is where, shape (nodes, all nodes)."""
        weights = [sparse_matrix(np.arange(len(nodes)), nodes, 1, (len(nodes), self._walker.node_count))]
        for _ in range(STEPS):
            weights.append(pruned_product(weights[-1], self._transitions, self._parameters.kept_nodes))
        return weights[1:]

    def total(self, spread: list[Sparse]) -> Sparse:
        """Return the sum over the steps, in which the later ones count less."""
        return sp.csr_array(
            reduce(add, (weights * self._parameters.decay**step for step, weights in enumerate(spread)))
        )

    def votes(self, near: Sparse, nodes: Rows, roles: Rows) -> tuple[Sparse, Reals]:
        """Return the answers that the `near` nodes have for each query, by their weights, and the voters' total."""
        walker = self._walker
        queries, voters, weights = nonzeros(near)
        groups = walker.groups(voters, roles[queries])
        sizes = walker.group_sizes[groups]
        votes = (sizes > 0) & (sizes <= self._parameters.max_degree) & (voters != nodes[queries])
        queries, groups, weights = queries[votes], groups[votes], weights[votes]
        shape = len(nodes), walker.targets.shape[0]
        by_group = sparse_matrix(queries, groups, weights / np.sqrt(sizes[votes]), shape)
        return sp.csr_array(by_group @ walker.targets), group_sums(queries, weights, len(nodes))
