"""Vectorised operations on pairs of rows, sparse matrices and groups of numbers."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from kgalign.data.dataset import Rows

Reals: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = sp.csr_array[Any, tuple[int, int]]
NO_ROWS: Rows = np.empty(0, np.int64)


def sparse_matrix(rows: Rows, columns: Rows, values: Any, shape: tuple[int, int]) -> Sparse:
    """Return a matrix with these cells. The values of a repeated cell add up."""
    cells = np.broadcast_to(np.asarray(values, np.float32), rows.shape)
    return sp.csr_array((cells, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def empty_matrix(shape: tuple[int, int]) -> Sparse:
    return sparse_matrix(NO_ROWS, NO_ROWS, 0, shape)


def symmetric_matrix(x: Rows, y: Rows, values: Any, size: int) -> Sparse:
    """Return a square matrix that holds each value at both (x, y) and (y, x)."""
    half = sparse_matrix(x, y, values, (size, size))
    return sp.csr_array(half + half.T)


def nonzeros(table: Any) -> tuple[Rows, Rows, Reals]:
    """Return the rows, columns and values of a sparse matrix's stored cells."""
    listed = table.tocoo()
    return listed.row.astype(np.int64), listed.col.astype(np.int64), listed.data


def values_at(table: Sparse, rows: Indices, columns: Indices) -> Any:
    """Return the value of the cell at each row and column. A table that threads share must have sorted rows."""
    if not len(rows):
        return np.empty(0, table.dtype)
    table.sum_duplicates()  # This sorts the rows' cells, so that scipy searches them by bisection.
    return table[rows.astype(np.int32), columns.astype(np.int32)]


def scaled_rows(table: Sparse, scales: Reals) -> Sparse:
    values = (table.data * np.repeat(scales, np.diff(table.indptr))).astype(np.float32)
    return sp.csr_array((values, table.indices, table.indptr), shape=table.shape)


def unit_rows(table: Sparse) -> Sparse:
    """Return the matrix with each row L2-normalised. An empty row stays empty."""
    lengths = np.sqrt(table.multiply(table).sum(axis=1))
    return scaled_rows(table, 1 / np.maximum(lengths, 1e-9))


def same_cluster_matrix(clusters: Rows) -> Sparse:
    """Return a square matrix with 1 for every two different rows that have the same cluster label."""
    size = len(clusters)
    members = sparse_matrix(np.arange(size), clusters, 1, (size, int(clusters.max(initial=0)) + 1))
    return sp.csr_array(members @ members.T - sp.eye_array(size, dtype=np.float32))


def expand_ranges(starts: Indices, counts: Rows) -> tuple[Rows, Rows]:
    """List the numbers of many ranges. Return the index of each number's range, and the numbers."""
    owners = np.repeat(np.arange(len(counts)), counts)
    offsets = starts - (np.cumsum(counts) - counts)
    return owners, np.arange(len(owners)) + np.repeat(offsets, counts)


def split_by_size(sizes: Indices, total: int) -> list[Rows]:
    """Cut the positions of `sizes` into consecutive blocks whose sizes add up to about `total`."""
    ends = np.flatnonzero(np.diff(np.cumsum(sizes) // total)) + 1
    return np.split(np.arange(len(sizes)), ends)


def even_sample(size: int, count: int) -> Rows:
    """Return `count` evenly spaced positions out of `size`, or all of them if they are fewer."""
    return np.linspace(0, size, min(size, count), endpoint=False).astype(np.int64)


def range_pairs(left: Indices, left_counts: Rows, right: Indices, right_counts: Rows) -> tuple[Rows, Rows, Rows]:
    """List the Cartesian product of each pair of ranges, which are given by their starts and lengths.

    Return the pair's index, the left number and the right number.
    """
    pair, position = expand_ranges(np.zeros_like(left_counts), left_counts * right_counts)
    i, j = np.divmod(position, right_counts[pair])
    return pair, np.add(left[pair], i), np.add(right[pair], j)


def column_pairs(table: Sparse, x: Rows, y: Rows) -> tuple[Rows, Rows, Rows]:
    """List the Cartesian product of the filled columns of rows x and y, for each such pair of rows.

    Return the pair's index, the column of x and the column of y.
    """
    counts = np.diff(table.indptr).astype(np.int64)
    columns = table.indices.astype(np.int64)
    pair, i, j = range_pairs(table.indptr[x], counts[x], table.indptr[y], counts[y])
    return pair, columns[i], columns[j]


def sorted_join(wanted: Rows, ordered: Rows) -> tuple[Rows, Rows]:
    """Return the positions in `wanted` and in the sorted `ordered` of every pair of equal numbers."""
    starts = np.searchsorted(ordered, wanted)
    return expand_ranges(starts, np.searchsorted(ordered, wanted, "right") - starts)


def positions_in(ordered: Rows, wanted: Rows) -> Rows:
    """Return the position of each wanted number among the sorted ones, or -1."""
    positions = ordered.searchsorted(wanted)
    return np.where(np.r_[ordered, -1][positions] == wanted, positions, -1)


def rows_in(rows: Rows, others: Rows) -> Mask:
    """Return whether each whole row of one table is also a row of the other."""
    return np.asarray(pd.MultiIndex.from_arrays(rows.T).isin(pd.MultiIndex.from_arrays(others.T)))


def group_sums(groups: Rows, values: Any, size: int) -> Reals:
    """Return the sum of the values in each of `size` groups."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def group_maxima(groups: Rows, values: Reals, size: int) -> Reals:
    """Return the greatest value in each of `size` groups, or 0 where that is greater."""
    maxima = np.zeros(size, values.dtype)
    np.maximum.at(maxima, groups, values)
    return maxima


def group_ranks(groups: Rows, scores: Reals) -> Rows:
    """Return each score's rank in its group, from 0 for the highest. Of equal scores, the earlier ranks first."""
    order = np.argsort(-scores, kind="stable")
    order = order[np.argsort(groups[order], kind="stable")]
    counts = np.bincount(groups)
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - (np.cumsum(counts) - counts)[groups[order]]
    return ranks


def concatenate_pairs(pairs: Iterable[tuple[Rows, Rows]]) -> tuple[Rows, Rows]:
    x, y = zip((NO_ROWS, NO_ROWS), *pairs, strict=True)
    return np.concatenate(x), np.concatenate(y)


def pair_codes(x: Rows, y: Rows) -> Rows:
    """Pack each ordered pair of rows into one number. The numbers sort as the pairs do."""
    return x << 32 | y


def unordered_pair_codes(x: Rows, y: Rows) -> Rows:
    """Return the code of each pair with its lower row first."""
    return pair_codes(np.minimum(x, y), np.maximum(x, y))


def decode_pairs(codes: Rows) -> tuple[Rows, Rows]:
    """Unpack the numbers that `pair_codes` made."""
    return codes >> 32, codes & 0xFFFFFFFF


def distinct_pairs(x: Rows, y: Rows) -> tuple[Rows, Rows]:
    """Return each ordered pair once, sorted."""
    return decode_pairs(np.unique(pair_codes(x, y)))


def unique_pairs(x: Rows, y: Rows) -> tuple[Rows, Rows]:
    """Return each unordered pair once, sorted, with the lower row first."""
    codes = np.sort(unordered_pair_codes(x, y))
    return decode_pairs(codes[np.diff(codes, prepend=-1) > 0])
