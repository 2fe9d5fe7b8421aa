"""Joining scored pairs of relations into clusters. Whole clusters are weighed, so that one pair chains no two."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.clusters import have_partners
from kgalign.data.dataset import Rows
from kgalign.match.attribution import MIN_EXPLAINED_PROBABILITY
from kgalign.match.resolver.duplicates import Duplicates
from kgalign.match.resolver.one_to_one import LINK_THRESHOLD, MAX_PREDICTED_CONFIDENCE, MAX_UNLINKED_CONFIDENCE


class Pair(NamedTuple):
    confidence: float
    x: int
    y: int


def cluster_synonyms(
    candidates: pd.DataFrame, graphs: Rows, known: Rows, sizes: Rows, best_pair_share: float
) -> Duplicates:
    """Return the clusters that grow from the `known` ones, the most probable candidate first.

    `candidates` has the columns `x`, `y`, `probability` and `is_opposed`. `graphs`, `known` and `sizes` give each
    relation's graph, known cluster and number of facts.
    """
    clusters = _Clusters(candidates, graphs, known, best_pair_share)
    probable = candidates[candidates["probability"] >= MIN_EXPLAINED_PROBABILITY]
    probable = probable.sort_values("probability", ascending=False, kind="stable")
    pairs = [Pair(*row) for row in probable[["probability", "x", "y"]].itertuples(index=False)]

    links = []
    for pair in pairs:
        if pair.confidence >= LINK_THRESHOLD and clusters.may_join(pair.x, pair.y):
            link = clusters.best_link(pair.x, pair.y)
            if link.confidence >= LINK_THRESHOLD:
                clusters.join(pair.x, pair.y)
                links.append(link)
    unlinked = [
        pair._replace(confidence=min(pair.confidence, MAX_UNLINKED_CONFIDENCE))
        for pair in pairs
        if clusters.may_join(pair.x, pair.y)
    ]

    kept = pd.DataFrame(links + unlinked, columns=Pair._fields).sort_values(["x", "y"])
    merits = sizes + (sizes.sum() + 1) * have_partners(known, graphs)
    representatives = pd.Series(merits).groupby([graphs, np.array(clusters.labels, np.int64)]).transform("idxmax")
    kept["confidence"] = kept["confidence"].clip(upper=MAX_PREDICTED_CONFIDENCE)
    return Duplicates.of(kept, representatives.to_numpy(np.int64))


class _Clusters:
    """Clusters of relations, which reach into other graphs through the known links."""

    def __init__(self, candidates: pd.DataFrame, graphs: Rows, known: Rows, best_pair_share: float) -> None:
        self.labels: list[int] = known.tolist()
        self._graphs: list[int] = graphs.tolist()
        self._best_pair_share = best_pair_share
        self._members: dict[int, list[int]] = defaultdict(list)
        for row, label in enumerate(self.labels):
            self._members[label].append(row)
        pairs = list(zip(candidates["x"].tolist(), candidates["y"].tolist(), strict=True))
        self._probabilities = dict(zip(pairs, candidates["probability"].tolist(), strict=True))
        self._opposed = {pair for pair, is_opposed in zip(pairs, candidates["is_opposed"], strict=True) if is_opposed}

    def may_join(self, x: int, y: int) -> bool:
        """Return whether two relations are in different clusters whose union would equate no two of another graph."""
        left, right = ({self._graphs[row] for row in self._members[self.labels[end]]} for end in (x, y))
        return self.labels[x] != self.labels[y] and left & right == {self._graphs[x]}

    def best_link(self, x: int, y: int) -> Pair:
        """Return the most probable pair across the clusters of x and y, with the confidence that those are one.

        A pair that is no candidate has the probability 0, and one with opposed names rules the link out.
        """
        across = [(min(ends), max(ends)) for ends in product(self._in_own_graph(x), self._in_own_graph(y))]
        probabilities = np.array([self._probabilities.get(pair, 0) for pair in across])
        confidence = self._best_pair_share * probabilities.max() + (1 - self._best_pair_share) * probabilities.mean()
        return Pair(confidence if self._opposed.isdisjoint(across) else 0, *across[probabilities.argmax()])

    def join(self, x: int, y: int) -> None:
        joining = self._members.pop(self.labels[y])
        self._members[self.labels[x]] += joining
        for row in joining:
            self.labels[row] = self.labels[x]

    def _in_own_graph(self, row: int) -> list[int]:
        return [member for member in self._members[self.labels[row]] if self._graphs[member] == self._graphs[row]]
