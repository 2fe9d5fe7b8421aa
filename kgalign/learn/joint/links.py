"""Links that agree across all graphs, and the ranking of candidates by their confidence."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.core.dataset import Rows
from kgalign.learn.joint.arrays import Sparse, at, cells, mates, matrix, sums
from kgalign.learn.search import steady_products

EVEN = 0.5
MOST = 0.9999  # 1 is kept for known links


def settle(links: Sparse, graphs: Rows, known: Rows, least: float) -> Rows:
    """Classes with one row of a graph at most. Two join, likeliest link first, if their mean chance is `least`."""
    x, y, chance = cells(sp.triu(links))
    kept = chance >= least / 10
    chances = dict(zip(zip(x[kept].tolist(), y[kept].tolist(), strict=True), chance[kept].tolist(), strict=True))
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


def confidences(links: Sparse, graphs: Rows, known: Rows) -> Sparse:
    """`links`, made to agree: a pair has 0.5 or more exactly if it is in one class, and a seat's sum is at most 1."""
    together = mates(settle(links, graphs, known, EVEN))
    x, y, _ = cells(together)
    sure = np.where(known[x] == known[y], 1, at(links, x, y).clip(EVEN, MOST))
    count = int(graphs.max(initial=0)) + 1
    room = np.maximum(1 - sums(x * count + graphs[y], sure, len(graphs) * count), 0)
    i, j, chance = cells(links - links.multiply(together))
    chance = np.minimum(chance, EVEN - 0.01)
    fits = np.minimum(room / (sums(i * count + graphs[j], chance, len(room)) + 1e-30), 1)
    chance *= np.minimum(fits[i * count + graphs[j]], fits[j * count + graphs[i]])
    return matrix(np.r_[x, i], np.r_[y, j], np.r_[sure, np.maximum(chance, 1e-30)], links.shape)


@dataclass(frozen=True)
class LinkRanker:
    """A candidate's score is its confidence. Those that were never weighed follow, by the likeness of `profiles`."""

    table: Sparse  # (n, n) confidences
    profiles: Tensor  # (n, d)
    graphs: Tensor  # (n,)
    classes: Tensor  # (n,) under the known links

    def scores(self, rows: Tensor, candidates: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Blocks of `rows` (n,), all of one graph, each with the scores of `candidates` (m,), all of another."""
        table = self.table[:, candidates.numpy()]
        for block, scores in steady_products(rows, lambda block: self.profiles[block], self.profiles[candidates]):
            x, y, confidence = cells(table[block.numpy()])
            scores.sub_(1).div_(2).clamp_(max=0)[x, y] = torch.from_numpy(confidence)
            yield block, scores

    def links(self, least: float) -> tuple[Tensor, Tensor, Tensor]:
        """The new links with a confidence of `least` or more, and that confidence. They never contradict each other."""
        known = self.classes.numpy()
        classes = settle(self.table, self.graphs.numpy(), known, min(least, EVEN))
        x, y, confidence = cells(sp.triu(self.table))
        kept = (classes[x] == classes[y]) & (known[x] != known[y]) & (confidence >= least)
        return torch.from_numpy(x[kept]), torch.from_numpy(y[kept]), torch.from_numpy(confidence[kept])
