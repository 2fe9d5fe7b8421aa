"""Rules with constants: what has one trait tends to have another.

A trait is an edge that many nodes have, such as a type, a value in a column, or a fact about a hub. So it is the same
as the edge group that leads back to its holders.
"""

import numpy as np
import scipy.sparse as sp

from kgalign.complete.walks import Walker
from kgalign.data.arrays import Reals, expand_ranges, group_maxima, group_sums, values_at
from kgalign.data.dataset import Rows
from kgalign.data.parameters.completion import TraitParameters

NO_TRAIT = -1


class Traits:
    def __init__(self, walker: Walker, parameters: TraitParameters) -> None:
        self._walker = walker
        self._parameters = parameters
        sizes = walker.group_sizes
        largest = np.argsort(-sizes, kind="stable")[: parameters.max_traits]
        self.groups = np.sort(largest[sizes[largest] >= parameters.min_holders])
        """The edge group that leads to the holders of each trait."""
        self._numbers = np.full(len(sizes), NO_TRAIT)
        self._numbers[self.groups] = np.arange(len(self.groups))
        holders = sp.csr_array(walker.targets[self.groups])
        self._held = sp.csr_array(holders.T)
        """A matrix (nodes, traits) with 1 for each trait that a node has."""
        self._together = sp.csr_array(holders @ self._held).sorted_indices()
        """The number of nodes that have two traits."""
        self._with_role = sp.csr_array(holders @ walker.has_role).sorted_indices()
        """The number of a trait's holders that have some edge in a role."""
        self._role_shares = np.bincount(walker.group_roles, minlength=walker.role_count) / max(walker.node_count, 1)

    def of_edges(self, roles: Rows, ends: Rows) -> Rows:
        """Return the trait of having an edge in each role to each end, or NO_TRAIT."""
        return np.asarray(self._numbers[self._walker.groups(ends, roles ^ 1)])

    def of_nodes(self, nodes: Rows) -> tuple[Rows, Rows]:
        """List the traits of some nodes. Return each node's position, and the trait."""
        positions, cells = expand_ranges(self._held.indptr[nodes], np.diff(self._held.indptr)[nodes].astype(np.int64))
        return positions, self._held.indices[cells].astype(np.int64)

    def counts(self, bodies: Rows, heads: Rows) -> tuple[Reals, Reals]:
        """Return the support and the cases of rules from one trait to another.

        The cases are the holders of the body that have some edge in the head's role.
        """
        roles = self._walker.group_roles[self.groups[heads]] ^ 1
        return values_at(self._together, bodies, heads), values_at(self._with_role, bodies, roles)

    def confidences(self, support: Reals, cases: Reals) -> Reals:
        return support / (cases + self._parameters.smoothing)

    def role_shares(self, nodes: Rows, roles: Rows) -> tuple[Reals, Reals]:
        """Return how often each role goes with the traits of its node: the greatest share, and the mean one."""
        positions, traits = self.of_nodes(nodes)
        holders = self._walker.group_sizes[self.groups[traits]]
        shares = self.confidences(values_at(self._with_role, traits, roles[positions]), holders)
        counts = np.bincount(positions, minlength=len(nodes)).clip(1)
        return group_maxima(positions, shares, len(nodes)), group_sums(positions, shares, len(nodes)) / counts

    def exclusions(self, nodes: Rows, roles: Rows) -> Reals:
        """Return how firmly any trait of each node excludes a role, as being a woman excludes being a father.

        That is the log of how many times fewer of the trait's holders have the role than a fifth of the usual share.
        """
        positions, traits = self.of_nodes(nodes)
        holders = self._walker.group_sizes[self.groups[traits]]
        expected = holders * self._role_shares[roles[positions]] / 5
        rarities = (1 + expected) / (1 + values_at(self._with_role, traits, roles[positions]))
        return group_maxima(positions, np.log(rarities).clip(0), len(nodes))

    def confidence_table(self) -> Reals:
        """Return the confidence of the rule from each trait to each other one, shape (traits, traits)."""
        head_roles = self._walker.group_roles[self.groups] ^ 1
        table = self.confidences(self._together.toarray(), self._with_role[:, head_roles].toarray())
        np.fill_diagonal(table, 0)
        return table

    def regression_table(self) -> Reals:
        """Return each trait's weight in a ridge regression of each other one, shape (traits, traits).

        Unlike confidences, these count traits that go together once. The closed form is EASE's (Steck, 2019).
        """
        # This module is slow to load, and `explain` does without it.
        from scipy.linalg import inv

        gram = self._together.toarray() + self._parameters.ridge * np.eye(len(self.groups), dtype=np.float32)
        inverse = inv(gram, overwrite_a=True, assume_a="pos") if len(gram) else gram
        table = np.asarray(-inverse / inverse.diagonal())
        np.fill_diagonal(table, 0)
        return table
