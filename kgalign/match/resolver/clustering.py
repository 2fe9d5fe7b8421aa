"""Clusters that grow one link at a time, and refuse a link that would contradict the others."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product

from kgalign.data.dataset import NO_PAIRS, Rows
from kgalign.match.resolver.constraints import Constraints


class Clustering:
    """A union-find that never joins two rows of one graph, a rejected pair, or two that a rule keeps apart.

    It starts from the clusters that `labels` gives. A joined cluster keeps the label of the link's first row.
    """

    def __init__(
        self,
        graphs: Sequence[object],
        labels: Iterable[int],
        rejected: Rows = NO_PAIRS,
        constraints: Constraints | None = None,
    ) -> None:
        self.labels = list(labels)
        self._graphs = graphs
        self._constraints = constraints
        self._members: dict[int, list[int]] = defaultdict(list)
        for row, label in enumerate(self.labels):
            self._members[label].append(row)
        self._rejected: dict[int, list[int]] = defaultdict(list)
        for x, y in rejected.tolist():
            self.keep_apart(x, y)

    def members(self, row: int) -> list[int]:
        """Return the rows of this row's cluster."""
        return self._members[self.labels[row]]

    def keep_apart(self, x: int, y: int) -> None:
        self._rejected[x].append(y)
        self._rejected[y].append(x)

    def conflict(self, x: int, y: int) -> tuple[int, int] | None:
        """Return two rows that a link between x and y would wrongly make the same, if there are any."""
        if self.labels[x] == self.labels[y]:
            return None
        member_in = {self._graphs[row]: row for row in self.members(x)}
        for row in self.members(y):
            if self._graphs[row] in member_in:
                return member_in[self._graphs[row]], row
            for other in self._rejected.get(row, ()):
                if self.labels[other] == self.labels[x]:
                    return other, row
        if self._constraints:
            for pair in product(self.members(x), self.members(y)):
                if self._constraints.broken_rule(*pair):
                    return pair
        return None

    def join(self, x: int, y: int) -> tuple[int, int] | None:
        """Join the clusters of two rows, or else return their `conflict`."""
        conflict = self.conflict(x, y)
        if conflict is None and self.labels[x] != self.labels[y]:
            joining = self._members.pop(self.labels[y])
            self.members(x).extend(joining)
            for row in joining:
                self.labels[row] = self.labels[x]
        return conflict
