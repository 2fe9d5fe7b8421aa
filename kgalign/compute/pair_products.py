"""How alike the two rows of each of many pairs are."""

import warnings
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from kgalign.data.arrays import Reals, Sparse, split_by_size
from kgalign.data.dataset import Rows

Vectors: TypeAlias = Tensor | Sparse
ROWS, CELLS = 512, 2**21  # dense rows, and cells of sparse ones, that are copied at once


def pair_products(vectors: Vectors, x: Rows, y: Rows) -> Reals:
    """The dot product of rows x and y, for each pair. Many pairs of dense rows take half the time this way."""
    if not isinstance(vectors, Tensor) or not len(vectors) <= len(x) <= len(vectors) ** 2:
        return reproducible_pair_products(vectors, x, y)
    order, found = np.argsort(x, kind="stable"), np.empty(len(x), np.float32)
    starts = np.r_[0, np.bincount(x, minlength=len(vectors)).cumsum()]
    parts = torch.from_numpy(starts), torch.from_numpy(y[order]).long(), torch.zeros(len(x))
    with warnings.catch_warnings(action="ignore"):  # that sparse tensors are in beta
        wanted = torch.sparse_csr_tensor(*parts, (len(vectors), len(vectors)), check_invariants=False)
        found[order] = torch.sparse.sampled_addmm(wanted, vectors, vectors.T).values().numpy()
    return found


def reproducible_pair_products(vectors: Vectors, x: Rows, y: Rows) -> Reals:
    """The same, rounded alike however many pairs there are."""
    found = np.empty(len(x), np.float32)
    if isinstance(vectors, Tensor):
        for start in range(0, len(x), ROWS):
            ends = (vectors.index_select(0, torch.from_numpy(rows[start : start + ROWS])) for rows in (x, y))
            found[start : start + ROWS] = torch.linalg.vecdot(*ends).numpy()
        return found
    # A relation's row has a cell for each of its subjects, so a fixed number of rows could take any room.
    sizes = np.diff(vectors.indptr).astype(np.int64)
    for pairs in split_by_size(sizes[x] + sizes[y], CELLS):
        found[pairs] = vectors[x[pairs]].multiply(vectors[y[pairs]]).sum(axis=1)
    return found


class PairCache:
    """A function of unordered pairs of rows. Most candidates return in each round, so the last call's are kept."""

    def __init__(self, function: Callable[[Rows, Rows], Reals]) -> None:
        self._function, self._codes, self._results = function, np.array([2**62]), np.zeros(1, np.float32)

    def __call__(self, x: Rows, y: Rows) -> Reals:
        codes = np.minimum(x, y) << 32 | np.maximum(x, y)
        place = np.searchsorted(self._codes, codes)
        results: Reals = self._results[place]
        new = self._codes[place] != codes
        results[new] = self._function(x[new], y[new])
        order = np.argsort(codes, kind="stable")
        self._codes, self._results = np.r_[codes[order], 2**62], np.r_[results[order], np.float32(0)]
        return results
