"""A view is a unit vector for each row. It proposes the nearest rows as candidates, and says how alike a pair is."""

from functools import partial
from itertools import combinations

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from kgalign.core.arrays import NO_ROWS, Mask, Reals, Sparse, crossed, joined, matrix, places
from kgalign.core.dataset import Rows
from kgalign.learn.hardware import product_dtype
from kgalign.learn.joint.pairs import Remembered, Vectors, pair_products
from kgalign.learn.joint.products import largest_products
from kgalign.learn.search import nearest_both_ways

NEAREST = 5  # candidates from each view, for each row and other graph
COMMON = 1000  # a token that more rows of one graph hold proposes no candidates


def sparse_nearest(queries: Sparse, targets: Sparse, k: int) -> tuple[Rows, Rows]:
    """Each query with its k best targets."""
    by_token = sp.csr_array(targets.T)
    by_token.data[np.repeat(np.diff(by_token.indptr) > COMMON, np.diff(by_token.indptr))] = 0
    by_token.eliminate_zeros()
    if not queries.nnz or not by_token.nnz:
        return NO_ROWS, NO_ROWS
    return largest_products(queries, by_token, k, torch.get_num_threads())


def filled(vectors: Vectors) -> Mask:
    return vectors.any(1).numpy() if isinstance(vectors, Tensor) else np.diff(vectors.indptr) > 0


def search(vectors: Vectors, graphs: Rows, seats: Mask, device: torch.device, k: int = NEAREST) -> tuple[Rows, Rows]:
    """Each row with its k nearest in each other graph, among those whose `seats` (rows, graphs) are open."""
    found, seats = [], seats & filled(vectors)[:, None]
    for a, b in combinations(range(seats.shape[1]), 2):
        own, other = np.flatnonzero((graphs == a) & seats[:, b]), np.flatnonzero((graphs == b) & seats[:, a])
        if not len(own) or not len(other):
            continue
        if isinstance(vectors, Tensor):
            left, right = (vectors[rows].to(device, product_dtype(device)) for rows in (own, other))
            tables = (rows.cpu().numpy() for rows in nearest_both_ways(left, right, k))
            forth, back = ((np.arange(len(rows)).repeat(rows.shape[1]), rows.ravel()) for rows in tables)
        else:
            forth, back = (
                sparse_nearest(vectors[own], vectors[other], k),
                sparse_nearest(vectors[other], vectors[own], k),
            )
        found += [(own[forth[0]], other[forth[1]]), (other[back[0]], own[back[1]])]
    return joined(found)


class View:
    """Candidates are sought by `keys`, where those are cheaper to search than the vectors."""

    def __init__(
        self, vectors: Vectors, graphs: Rows, count: int, device: torch.device, keys: Vectors | None = None
    ) -> None:
        self.vectors, self.keys, self.graphs = vectors, vectors if keys is None else keys, graphs
        self.near = x, y = search(self.keys, graphs, np.ones((len(graphs), count), bool), device)
        self._cosines_of = Remembered(partial(pair_products, vectors))
        cosines = self._cosines_of(x, y)
        # How like a row the also-rans of each other graph are. The two best are left out, so that it matters little
        # whether the row's counterpart is there.
        behind = places(x * count + graphs[y], cosines) >= 2
        self.crowd = np.zeros((len(graphs), count), np.float32)
        np.add.at(self.crowd, (x[behind], graphs[y[behind]]), cosines[behind] / (NEAREST - 2))

    def compare(self, x: Rows, y: Rows) -> tuple[Reals, Reals]:
        """The pairs' cosines, and their lead: how much of the way from the crowd's cosine to 1 each has come."""
        cosines = self._cosines_of(x, y)
        crowd = (self.crowd[x, self.graphs[y]] + self.crowd[y, self.graphs[x]]) / 2
        return cosines, np.maximum((cosines - crowd) / (1.05 - crowd), -1)


class NamesView(View):
    """Of entities with several names: `owners` says whose each row is. A pair is as alike as its closest names."""

    def __init__(
        self, vectors: Vectors, owners: Rows, graphs: Rows, count: int, device: torch.device, keys: Vectors
    ) -> None:
        self._names, self.keys = View(vectors, graphs[owners], count, device, keys), keys[: len(graphs)]
        self._rows = matrix(owners, np.arange(len(owners)), 1, (len(graphs), len(owners)))
        self.vectors, self.near = vectors[: len(graphs)], (owners[self._names.near[0]], owners[self._names.near[1]])

    def compare(self, x: Rows, y: Rows) -> tuple[Reals, Reals]:
        pair, i, j = crossed(self._rows, x, y)
        cosines, leads = self._names.compare(i, j)
        best = places(pair, leads) == 0
        return cosines[best], leads[best]
