"""The dot products of the two rows of each of many pairs."""

import warnings
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from kgalign.data.arrays import Reals, Sparse, split_by_size, unordered_pair_codes
from kgalign.data.dataset import Rows

Vectors: TypeAlias = Tensor | Sparse
BLOCK_ROWS = 512  # This many dense rows are copied at once.
BLOCK_CELLS = 2**21  # This many cells of sparse rows are copied at once.
LAST_CODE = 2**62  # It follows every pair's code, so that a bisection always ends inside the cache.

warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)", UserWarning, __name__)


def pair_products(vectors: Vectors, x: Rows, y: Rows) -> Reals:
    """Return the dot product of rows x and y, for each pair. Dense rows take half the time this way.

    A pair's result does not depend on the other pairs, so it may be cached.
    """
    if not isinstance(vectors, Tensor):
        return reproducible_pair_products(vectors, x, y)
    # The sparse matrix of the wanted products can have no more cells than a full one, even if pairs repeat.
    limit = len(vectors) ** 2
    blocks = [slice(start, start + limit) for start in range(0, len(x), max(limit, 1))]
    return np.concatenate([np.empty(0, np.float32), *(_sampled_products(vectors, x[own], y[own]) for own in blocks)])


def _sampled_products(vectors: Tensor, x: Rows, y: Rows) -> Reals:
    size = len(vectors)
    order = np.argsort(x, kind="stable")
    starts = torch.from_numpy(np.r_[0, np.bincount(x, minlength=size).cumsum()])
    columns = torch.from_numpy(y[order]).long()
    products = np.empty(len(x), np.float32)
    wanted = torch.sparse_csr_tensor(starts, columns, torch.zeros(len(x)), (size, size), check_invariants=False)
    products[order] = torch.sparse.sampled_addmm(wanted, vectors, vectors.T).values().numpy()
    return products


def reproducible_pair_products(vectors: Vectors, x: Rows, y: Rows) -> Reals:
    """Return the dot product of rows x and y for each pair, rounded alike however many pairs there are."""
    products = np.empty(len(x), np.float32)
    if isinstance(vectors, Tensor):
        for start in range(0, len(x), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            left = vectors.index_select(0, torch.from_numpy(x[block]))
            right = vectors.index_select(0, torch.from_numpy(y[block]))
            products[block] = torch.linalg.vecdot(left, right).numpy()
        return products
    # A relation's row has a cell for each of its subjects, so a fixed number of rows could take any room.
    sizes = np.diff(vectors.indptr).astype(np.int64)
    for pairs in split_by_size(sizes[x] + sizes[y], BLOCK_CELLS):
        products[pairs] = vectors[x[pairs]].multiply(vectors[y[pairs]]).sum(axis=1)
    return products


class PairCache:
    """This caches a function of unordered pairs of rows.

    Most candidates return in each round, so the results of the last call are kept, or with `keeps_all` those of all
    calls. A result has the `shape`.
    """

    def __init__(
        self, function: Callable[[Rows, Rows], Reals], shape: tuple[int, ...] = (), keeps_all: bool = False
    ) -> None:
        self._keeps_all = keeps_all
        self._function = function
        self._codes = np.array([LAST_CODE])
        self._results = np.zeros((1, *shape), np.float32)

    def __call__(self, x: Rows, y: Rows) -> Reals:
        codes = unordered_pair_codes(x, y)
        positions = np.searchsorted(self._codes, codes)
        results: Reals = self._results[positions]
        is_new = self._codes[positions] != codes
        if is_new.any():
            results[is_new] = self._function(x[is_new], y[is_new])
        elif self._keeps_all:
            return results
        old = slice(None) if self._keeps_all else slice(-1, None)
        new = is_new if self._keeps_all else slice(None)
        all_codes = np.concatenate([self._codes[old], codes[new]])
        order = np.argsort(all_codes, kind="stable")
        self._codes = all_codes[order]
        self._results = np.concatenate([self._results[old], results[new]])[order]
        return results
