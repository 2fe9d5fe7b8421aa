"""Classes of entities, or of relations, that links make the same."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import coo_array

from kgalign.core.dataset import Rows


def classes(size: int, links: Rows) -> Rows:
    """For each row, the lowest row that a chain of links joins it to."""
    from scipy.sparse.csgraph import connected_components  # slow to load, and `explain` mostly does without

    edges = coo_array((np.ones(len(links), bool), (links[:, 0], links[:, 1])), shape=(size, size))
    labels = connected_components(edges, directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels].astype(np.int64)


def extended(known: Rows, links: Rows) -> Rows:
    """Each row's class under `links` as well as those that made the `known` classes."""
    return classes(len(known), known[links])[known]


def merged_facts(facts: Rows, entity_classes: Rows, relation_classes: Rows) -> Rows:
    return np.column_stack([entity_classes[facts[:, 0]], relation_classes[facts[:, 1]], entity_classes[facts[:, 2]]])


def tied_graphs(graphs: Rows, labels: Rows, groups: Sequence[Rows]) -> Rows:
    """A label for each graph, given each row's graph and class. A class ties graphs, and so does each of `groups`."""
    count = int(graphs.max()) + 1
    # Rows to join: the graphs, then one for each group, then the classes.
    ties = [np.column_stack([group, np.full_like(group, count + n)]) for n, group in enumerate(groups)]
    ties.append(np.column_stack([graphs, count + len(groups) + labels]))
    return classes(count + len(groups) + len(graphs), np.concatenate(ties))[:count]


class Partition:
    """Classes that grow link by link, and never hold two members of one graph, or two that are kept apart."""

    def __init__(self, graphs: Sequence[object], labels: Iterable[int]) -> None:
        self.labels = list(labels)
        self._apart: dict[int, list[int]] = {}
        self.members: dict[int, dict[object, int]] = {}
        for row, (graph, label) in enumerate(zip(graphs, self.labels, strict=True)):
            self.members.setdefault(label, {})[graph] = row

    def keep_apart(self, x: int, y: int) -> None:
        self._apart.setdefault(x, []).append(y)
        self._apart.setdefault(y, []).append(x)

    def join(self, x: int, y: int) -> tuple[int, int] | None:
        """Join the classes of two rows, or return two rows that this would wrongly make the same."""
        if self.labels[x] == self.labels[y]:
            return None
        kept, other = self.members[self.labels[x]], self.members[self.labels[y]]
        for graph, row in other.items():
            if graph in kept:
                return kept[graph], row
            for rival in self._apart.get(row, ()):
                if self.labels[rival] == self.labels[x]:
                    return rival, row
        del self.members[self.labels[y]]
        kept |= other
        for row in other.values():
            self.labels[row] = self.labels[x]
        return None
