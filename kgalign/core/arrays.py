"""Sparse pairs of rows, and sums over groups of them."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from kgalign.core.dataset import Rows

Reals: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = sp.csr_array[Any, tuple[int, int]]
NO_ROWS: Rows = np.empty(0, np.int64)


def matrix(rows: Rows, columns: Rows, values: Any, shape: tuple[int, int]) -> Sparse:
    """Repeated cells add up."""
    cells = np.broadcast_to(np.asarray(values, np.float32), rows.shape)
    return sp.csr_array((cells, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def empty(shape: tuple[int, int]) -> Sparse:
    return matrix(NO_ROWS, NO_ROWS, 0, shape)


def symmetric(x: Rows, y: Rows, values: Any, size: int) -> Sparse:
    half = matrix(x, y, values, (size, size))
    return sp.csr_array(half + half.T)


def cells(table: Any) -> tuple[Rows, Rows, Reals]:
    listed = table.tocoo()
    return listed.row.astype(np.int64), listed.col.astype(np.int64), listed.data


def at(table: Sparse, rows: Indices, columns: Indices) -> Any:
    table.sum_duplicates()  # which lets scipy search a row by bisection
    return table[rows.astype(np.int32), columns.astype(np.int32)] if len(rows) else np.empty(0, table.dtype)


def scaled_rows(table: Sparse, scales: Reals) -> Sparse:
    values = (table.data * np.repeat(scales, np.diff(table.indptr))).astype(np.float32)
    return sp.csr_array((values, table.indices, table.indptr), shape=table.shape)


def unit_rows(table: Sparse) -> Sparse:
    return scaled_rows(table, 1 / np.maximum(np.sqrt(table.multiply(table).sum(axis=1)), 1e-9))


def mates(classes: Rows) -> Sparse:
    """1 for each two rows of one class."""
    members = matrix(np.arange(len(classes)), classes, 1, (len(classes), int(classes.max(initial=0)) + 1))
    return sp.csr_array(members @ members.T - sp.eye_array(len(classes), dtype=np.float32))


def ranges(starts: Indices, counts: Rows) -> tuple[Rows, Rows]:
    """Each number of each range, after the range that it belongs to."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + np.repeat(starts - (np.cumsum(counts) - counts), counts)


def blocks(sizes: Indices, most: int) -> list[Rows]:
    """The positions in `sizes`, cut into runs whose sizes add up to about `most`."""
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(np.cumsum(sizes) // most)) + 1)


def range_pairs(left: Indices, left_counts: Rows, right: Indices, right_counts: Rows) -> tuple[Rows, Rows, Rows]:
    """For pairs of ranges, by their starts: the pair's number, and each number of the one with each of the other."""
    pair, n = ranges(np.zeros_like(left_counts), left_counts * right_counts)
    i, j = np.divmod(n, right_counts[pair])
    return pair, np.add(left[pair], i), np.add(right[pair], j)


def crossed(table: Sparse, x: Rows, y: Rows) -> tuple[Rows, Rows, Rows]:
    """For pairs of rows: the pair's number, and each filled column of the one with each of the other."""
    counts, columns = np.diff(table.indptr).astype(np.int64), table.indices.astype(np.int64)
    pair, i, j = range_pairs(table.indptr[x], counts[x], table.indptr[y], counts[y])
    return pair, columns[i], columns[j]


def equal_places(wanted: Rows, owners: Rows) -> tuple[Rows, Rows]:
    """Each place in `wanted` with each place in the sorted `owners` that holds the same."""
    starts = np.searchsorted(owners, wanted)
    return ranges(starts, np.searchsorted(owners, wanted, "right") - starts)


def among(rows: Rows, others: Rows) -> Mask:
    """Whether each whole row is one of `others`."""
    return np.asarray(pd.MultiIndex.from_arrays(rows.T).isin(pd.MultiIndex.from_arrays(others.T)))


def sums(groups: Rows, values: Any, size: int) -> Reals:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def maxima(groups: Rows, values: Reals, size: int) -> Reals:
    """Of values that are 0 or more."""
    found = np.zeros(size, values.dtype)
    np.maximum.at(found, groups, values)
    return found


def places(groups: Rows, scores: Reals) -> Rows:
    """Each score's place in its group, from 0 for the highest."""
    order = np.argsort(-scores, kind="stable")
    order = order[np.argsort(groups[order], kind="stable")]
    counts = np.bincount(groups)
    found = np.empty(len(order), np.int64)
    found[order] = np.arange(len(order)) - (np.cumsum(counts) - counts)[groups[order]]
    return found


def joined(pairs: Iterable[tuple[Rows, Rows]]) -> tuple[Rows, Rows]:
    x, y = zip((NO_ROWS, NO_ROWS), *pairs, strict=True)
    return np.concatenate(x), np.concatenate(y)


def distinct(x: Rows, y: Rows) -> tuple[Rows, Rows]:
    """Each unordered pair once, in order, with the lower row first."""
    codes = np.sort(np.minimum(x, y) << 32 | np.maximum(x, y))
    codes = codes[np.diff(codes, prepend=-1) > 0]
    return codes >> 32, codes & 0xFFFFFFFF
