"""Which types of two graphs hold the same things."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.core.arrays import Reals, Sparse, at, crossed, matrix, maxima, places
from kgalign.core.dataset import Rows, TrainingGraph
from kgalign.core.vocabulary import TYPE, ending
from kgalign.learn.joint.network import Network

MOST = 3  # types of an entity, the rarest first
NAMESAKES = 0.2  # two types of one name count as if this share of their members were linked


class Kinds:
    """An entity with neither type nor name is of the kind that the commonest relation to it makes."""

    def __init__(self, graph: TrainingGraph, net: Network) -> None:
        typed = _telling(graph.attributes[graph.attributes["attribute"] == TYPE], net.graphs)
        roles, incoming = np.zeros(net.size, np.int64), net.role % 2 == 1
        first = places(net.owner[incoming], np.bincount(net.role)[net.role[incoming]].astype(float)) == 0
        roles[net.owner[incoming][first]] = net.role[incoming][first]
        others = np.setdiff1d(np.flatnonzero(graph.entities["name"] == ""), typed["entity"])
        labels, names = pd.factorize(ending(typed["value"]).str.casefold(), sort=True)
        entity, label = np.r_[typed["entity"], others], np.r_[labels, len(names) + roles[others]]
        codes, kind = np.unique(label * net.count + net.graphs[entity], return_inverse=True)
        self._sizes = np.bincount(kind)
        kept = places(entity, -self._sizes[kind].astype(float)) < MOST
        self._members = sp.csr_array(matrix(entity[kept], kind[kept], 1, (net.size, len(codes))).sign())
        self._names = np.where(codes // net.count < len(names), codes // net.count, -1 - np.arange(len(codes)))
        self._graphs = codes % net.count
        self._namesakes = pd.Series(self._names).duplicated(keep=False).to_numpy()
        self._entity_graphs = matrix(np.arange(net.size), net.graphs, 1, (net.size, net.count))

    def clash(self, links: Sparse, x: Rows, y: Rows) -> Reals:
        """From 0 for types whose linked members are mostly linked to each other, to 1 for those that never are."""
        members, counts = self._members, np.diff(self._members.indptr)
        pair, a, b = crossed(members, x, y)
        linked = members.T @ links
        between, totals = at(sp.csr_array(linked @ members), a, b), (linked @ self._entity_graphs).toarray()
        between = between + NAMESAKES * np.minimum(self._sizes[a], self._sizes[b]) * (self._names[a] == self._names[b])
        own, other = (
            totals[k, self._graphs[j]] + NAMESAKES * self._sizes[k] * self._namesakes[k] for k, j in ((a, b), (b, a))
        )
        fit = (between + 1) / np.sqrt((own + 1) * (other + 1))
        fit = np.maximum(fit, 0.5 * (between + 0.5) / (np.minimum(own, other) + 2))
        return np.asarray((counts[x] * counts[y] > 0) * (1 - np.sqrt(maxima(pair, fit.clip(0, 1), len(x)))), np.float32)


def _telling(typed: pd.DataFrame, graphs: Rows) -> pd.DataFrame:
    """Drop a type that its whole graph has, where an entity has another. It would make every two entities fit."""
    own = graphs[typed["entity"]]
    is_universal = typed.groupby([own, "value"])["entity"].transform("size") == np.bincount(graphs)[own]
    has_another = (~is_universal).groupby(typed["entity"]).transform("any")
    return typed[~(is_universal & has_another)]
