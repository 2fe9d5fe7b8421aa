"""Known links that reviewers have rejected, and the clusters that the other known links make."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import pair_codes
from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import NO_PAIRS, Rows


@dataclass(frozen=True)
class KnownLinks:
    """The clusters as ingested, with all links of those clusters in which a rejection lies."""

    labels: Rows
    links: Rows
    """The links as pairs of rows, each with its lower row first."""

    @classmethod
    def of(cls, labels: Rows, entities: pd.DataFrame, named: Iterable[tuple[str, str, str, str]]) -> "KnownLinks":
        """Find the rows of the `named` links. Each is the graph and id of one entity, and then those of the other."""
        ends = [end for link in sorted(set(named)) for end in (link[:2], link[2:])]
        if not ends:
            return cls(labels, NO_PAIRS)
        rows = pd.MultiIndex.from_frame(entities[["graph", "id"]]).get_indexer(pd.MultiIndex.from_tuples(ends))
        pairs = rows.reshape(-1, 2)
        # An update may have deleted an end, or the table may hold only some of the entities.
        pairs = pairs[(pairs >= 0).all(1)]
        return cls(labels, np.unique(np.sort(pairs), axis=0).astype(np.int64))

    def without(self, pairs: Rows) -> "KnownLinks":
        """Return these links less any among `pairs`. If a cluster splits, each is labelled by its lowest row."""
        is_cut = np.isin(pair_codes(*self.links.T), pair_codes(*np.sort(pairs).T))
        if not is_cut.any():
            return self
        _, first, numbers = np.unique(self.labels, return_index=True, return_inverse=True)
        untouched = np.flatnonzero(~np.isin(self.labels, self.labels[self.links]))
        links = np.r_[np.column_stack([untouched, first[numbers[untouched]]]), self.links[~is_cut]]
        return KnownLinks(connected_clusters(len(self.labels), links), self.links[~is_cut])

    def chain(self, x: int, y: int) -> list[int]:
        """Return the rows along a shortest chain of links from x to y, or none if there is no such chain."""
        # This module is slow to load, and seldom needed.
        from scipy.sparse.csgraph import breadth_first_order

        own = self.links[self.labels[self.links[:, 0]] == self.labels[x]]
        rows = np.unique(np.r_[own.ravel(), x, y])
        starts, ends = np.searchsorted(rows, own).T
        edges = sp.csr_array((np.ones(len(own)), (starts, ends)), shape=(len(rows), len(rows)))
        steps = breadth_first_order(edges, int(np.searchsorted(rows, y)), directed=False)[1]
        path = [int(np.searchsorted(rows, x))]
        while steps[path[-1]] >= 0:
            path.append(int(steps[path[-1]]))
        return rows[path].tolist() if len(path) > 1 else []
