"""Matrices of dot products that are too large to hold whole, and so exist only a block of rows at a time."""

from collections.abc import Callable, Iterable, Iterator

import torch
from torch import Tensor
from torch.nn.functional import pad

from kgalign.compute.hardware import multiplier

BLOCK_CELLS = 2**23
MIN_BLOCK_ROWS = 64
MAX_BLOCK_ROWS = 512
TIE = 1e-6  # Scores that are closer than this differ by rounding alone.


def block_size(candidates: int) -> int:
    """Return how many queries to score at once against this many candidates."""
    return max(MIN_BLOCK_ROWS, min(MAX_BLOCK_ROWS, BLOCK_CELLS // max(candidates, 1)))


def product_blocks(left: Tensor, right: Tensor) -> Iterator[Tensor]:
    """Yield the dot products of `left` (n, d) and `right` (m, d) in fp32, as blocks of shape (rows, m)."""
    return map(multiplier(right), left.split(block_size(len(right))))


def reproducible_products(
    queries: Tensor, vectors_of: Callable[[Tensor], Tensor], candidates: Tensor
) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield blocks of `queries`, each with the dot products of its vectors and `candidates` (m, d).

    Every product has the same shape. Libraries pick their kernel, and so their rounding, by the shape, and an answer
    would otherwise depend on how many other queries there are.
    """
    size = block_size(len(candidates))
    multiply = multiplier(candidates)
    for block in queries.split(size):
        padded = pad(vectors_of(block), (0, 0, 0, size - len(block)))
        yield block, multiply(padded)[: len(block)]


def row_and_column_maxima(blocks: Iterable[Tensor]) -> tuple[Tensor, Tensor]:
    """Return the highest score of each row (n,) and of each column (m,), of a matrix given as blocks of rows."""
    row_maxima = []
    column_maxima = None
    for block in blocks:
        row_maxima.append(block.amax(1))
        column_maxima = block.amax(0) if column_maxima is None else torch.maximum(column_maxima, block.amax(0))
    assert column_maxima is not None
    return torch.cat(row_maxima), column_maxima


def mutual_best(blocks: Iterable[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """Return the row, column and score of each cell that leads both its row and its column, with no tie."""
    row_scores = []
    best_columns = []
    column_scores = None
    for block in blocks:
        scores, columns = _top_two(block)
        row_scores.append(scores)
        best_columns.append(columns[:, 0])
        scores, _ = _top_two(block.T)
        column_scores = scores if column_scores is None else torch.cat([column_scores, scores], 1).topk(2).values
    assert column_scores is not None
    best, second = torch.cat(row_scores).T
    columns = torch.cat(best_columns)
    rows = (best > torch.maximum(second, column_scores[columns, 1]) + TIE).nonzero()[:, 0]
    return rows, columns[rows], best[rows]


def _top_two(block: Tensor) -> tuple[Tensor, Tensor]:
    """Return the two highest scores of each row, and their columns."""
    if block.shape[1] == 1:
        block = pad(block, (0, 1), value=-torch.inf)
    scores, columns = block.topk(2)
    return scores, columns
