"""Links that agree across all graphs."""

import numpy as np
import scipy.sparse as sp

from kgalign.core.arrays import Sparse, at, cells, mates, matrix, sums
from kgalign.core.dataset import NO_PAIRS, Rows

FAINT = 0.05  # a less likely link is no evidence for others
EVEN = 0.5
MOST = 0.9999  # 1 is kept for known links


def settle(links: Sparse, graphs: Rows, known: Rows, least: float, apart: Rows = NO_PAIRS) -> Rows:
    """Classes with one row of a graph at most. Two join, likeliest link first, if their mean chance is `least`.

    No class holds a pair that is `apart`; each of those has its lower row first.
    """
    x, y, chance = cells(sp.triu(links))
    kept = chance >= least / 10
    chances = dict(zip(zip(x[kept].tolist(), y[kept].tolist(), strict=True), chance[kept].tolist(), strict=True))
    chances |= dict.fromkeys(map(tuple, apart.tolist()), -np.inf)
    labels, graph, members = known.tolist(), graphs.tolist(), dict[int, list[int]]()
    for row, label in enumerate(labels):
        members.setdefault(label, []).append(row)
    for a, b in sorted((pair for pair in chances if chances[pair] >= least), key=chances.__getitem__, reverse=True):
        left, right = members[labels[a]], members[labels[b]]
        if {graph[row] for row in left}.isdisjoint(graph[row] for row in right):
            across = [chances.get((min(i, j), max(i, j)), 0) for i in left for j in right]
            if sum(across) >= least * len(across):
                for row in right:
                    labels[row] = labels[a]
                left += right
    return np.unique(np.array(labels, np.int64), return_inverse=True)[1]


def confidences(links: Sparse, graphs: Rows, known: Rows, apart: Rows = NO_PAIRS) -> Sparse:
    """`links`, made to agree: a pair has 0.5 or more exactly if it is in one class, and a seat's sum is at most 1."""
    together = mates(settle(links, graphs, known, EVEN, apart))
    x, y, _ = cells(together)
    sure = np.where(known[x] == known[y], 1, at(links, x, y).clip(EVEN, MOST))
    count = int(graphs.max(initial=0)) + 1
    room = np.maximum(1 - sums(x * count + graphs[y], sure, len(graphs) * count), 0)
    i, j, chance = cells(links - links.multiply(together))
    chance = np.minimum(chance, EVEN - 0.01)
    fits = np.minimum(room / (sums(i * count + graphs[j], chance, len(room)) + 1e-30), 1)
    chance *= np.minimum(fits[i * count + graphs[j]], fits[j * count + graphs[i]])
    return matrix(np.r_[x, i], np.r_[y, j], np.r_[sure, np.maximum(chance, 1e-30)], links.shape)
