"""Clusters that grow one link at a time, and refuse a link that would contradict the others."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product

from kgalign.data.dataset import NO_PAIRS, Rows
from kgalign.match.resolver.constraints import Constraints

MAX_COMPARED_MEMBERS = 16  # Of a larger cluster, only the members that could conflict in different ways are compared.


class Clustering:
    """A union-find that never joins a rejected pair or two that a rule keeps apart, nor by default two of one graph.

    It starts from the clusters that `labels` gives. A joined cluster keeps the label of the link's first row, so a
    join is quickest if that row's cluster is the larger. Two rows of one graph may be joined if `duplicates` gives
    them the same label.
    """

    def __init__(
        self,
        graphs: Sequence[object],
        labels: Iterable[int],
        rejected: Rows = NO_PAIRS,
        constraints: Constraints | None = None,
        duplicates: Sequence[int] | None = None,
    ) -> None:
        self.labels = list(labels)
        self._graphs = graphs
        self._constraints = constraints
        self._duplicates = range(len(self.labels)) if duplicates is None else duplicates
        self._members: dict[int, list[int]] = defaultdict(list)
        for row, label in enumerate(self.labels):
            self._members[label].append(row)
        self._compared_members: dict[int, list[int]] = {}
        self._rejected: dict[int, list[int]] = defaultdict(list)
        for x, y in rejected.tolist():
            self.keep_apart(x, y)

    def members(self, row: int) -> list[int]:
        """Return the rows of this row's cluster."""
        return self._members[self.labels[row]]

    def keep_apart(self, x: int, y: int) -> None:
        self._rejected[x].append(y)
        self._rejected[y].append(x)

    def new_duplicates(self, x: int, y: int) -> tuple[int, int] | None:
        """Return two rows of one graph that are no duplicates, and that a link between x and y would make the same."""
        if self.labels[x] == self.labels[y]:
            return None
        member_in = {self._graphs[row]: row for row in self._compared(x)}
        for row in self._compared(y):
            other = member_in.get(self._graphs[row])
            if other is not None and self._duplicates[other] != self._duplicates[row]:
                return other, row
        return None

    def conflict(self, x: int, y: int, allows_duplicates: bool = False) -> tuple[int, int] | None:
        """Return two rows that a link between x and y would wrongly make the same, if there are any."""
        if self.labels[x] == self.labels[y]:
            return None
        duplicates = None if allows_duplicates else self.new_duplicates(x, y)
        if duplicates:
            return duplicates
        for row in self.members(y):
            for other in self._rejected.get(row, ()):
                if self.labels[other] == self.labels[x]:
                    return other, row
        if self._constraints:
            for pair in product(self._compared(x), self._compared(y)):
                if self._constraints.broken_rule(*pair):
                    return pair
        return None

    def join(self, x: int, y: int, allows_duplicates: bool = False) -> tuple[int, int] | None:
        """Join the clusters of two rows, or else return their `conflict`."""
        conflict = self.conflict(x, y, allows_duplicates)
        if conflict is not None or self.labels[x] == self.labels[y]:
            return conflict
        if len(self.members(x)) + len(self.members(y)) > MAX_COMPARED_MEMBERS:
            by_traits = {self._traits(row): row for row in self._compared(x) + self._compared(y)}
            self._compared_members[self.labels[x]] = list(by_traits.values())
        joining = self._members.pop(self.labels[y])
        self.members(x).extend(joining)
        for row in joining:
            self.labels[row] = self.labels[x]
        return None

    def _compared(self, row: int) -> list[int]:
        return self._compared_members.get(self.labels[row]) or self.members(row)

    def _traits(self, row: int) -> tuple[object, ...]:
        """Return all that decides a row's conflicts, but for its rejections."""
        constraints = self._constraints
        values = [frozenset(constraints.values_of(rule, row)) for rule in constraints.values] if constraints else []
        return self._graphs[row], self._duplicates[row], *values
