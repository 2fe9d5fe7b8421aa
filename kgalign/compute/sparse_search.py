"""The largest cells in each row of a product of sparse matrices, which is too large to hold whole.

sparse-dot-topn finds them wherever it installs. Elsewhere scipy does, in about twice the time, and may pick others
among equal cells.
"""

from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from kgalign.data.arrays import Sparse, empty_matrix, group_ranks, nonzeros, sparse_matrix
from kgalign.data.dataset import Rows

HAS_TOPN = find_spec("sparse_dot_topn") is not None
BLOCK_PRODUCTS = 2_000_000  # About this many multiplications are done at a time.
Narrow: TypeAlias = "sp.csr_matrix[np.float32]"  # Its indices have 32 bits.


def largest_products(left: Sparse, right: Sparse, k: int, threads: int) -> tuple[Rows, Rows]:
    """Return the rows and columns of the k largest cells in each row of `left @ right`, zeros left out."""
    return nonzeros(pruned_product(left, right, k, threads))[:2]


def pruned_product(left: Sparse, right: Sparse, k: int, threads: int = 1) -> Sparse:
    """Return `left @ right` with only the k largest cells in each row."""
    if not HAS_TOPN:
        return _block_by_block(_narrow(left), _narrow(right), k, threads)
    from sparse_dot_topn import sp_matmul_topn

    return sp.csr_array(sp_matmul_topn(_narrow(left), _narrow(right), k, n_threads=threads))


def _block_by_block(left: Narrow, right: Narrow, k: int, threads: int) -> Sparse:
    work_by_cell = np.diff(right.indptr)[left.indices]
    work_before_row = np.r_[0, np.cumsum(work_by_cell, dtype=np.int64)][left.indptr[:-1]]
    # scipy sets up arrays as long as a row for each block, which a block must be large enough to repay.
    _, starts = np.unique(work_before_row // max(BLOCK_PRODUCTS, 8 * right.shape[1]), return_index=True)

    def of_block(bounds: tuple[int, int]) -> Sparse:
        start, stop = bounds
        return _largest_cells(left[start:stop] @ right, k)

    with ThreadPoolExecutor(threads) as pool:
        blocks = pool.map(of_block, pairwise([*starts, left.shape[0]]))
        return sp.csr_array(sp.vstack([empty_matrix((0, right.shape[1])), *blocks]))


def _narrow(table: Sparse) -> Narrow:
    return sp.csr_matrix((table.data, table.indices.astype(np.int32), table.indptr.astype(np.int32)), table.shape)


def _largest_cells(table: Narrow, k: int) -> Sparse:
    """Return the table with only the k largest cells in each row.

    Cut into k parts, a row has k cells that reach the lowest of the parts' maxima. Few others do, so few are sorted.
    """
    lengths = np.diff(table.indptr)
    starts = table.indptr[:-1][lengths > 0]
    lengths = lengths[lengths > 0]
    part_starts = starts[:, None] + lengths[:, None] * np.arange(k) // k
    bounds = np.maximum.reduceat(table.data, part_starts.ravel()).reshape(-1, k).min(axis=1)
    kept = np.flatnonzero(table.data >= np.repeat(bounds, lengths))
    rows = np.searchsorted(table.indptr, kept, side="right") - 1
    best = group_ranks(rows, table.data[kept]) < k
    return sparse_matrix(rows[best], table.indices[kept[best]].astype(np.int64), table.data[kept[best]], table.shape)
