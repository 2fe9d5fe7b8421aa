"""Searches between two sets of rows. A matrix of all their scores exists only a block of rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import torch
from torch import Tensor

from kgalign.learn.hardware import multiplier

BLOCK_CELLS = 2**23
TIE = 1e-6  # scores closer than this differ by rounding alone


class Nearest(NamedTuple):
    scores: Tensor  # (n, k), best first
    rows: Tensor  # (n, k)


def block_size(candidates: int) -> int:
    """How many queries to score at once."""
    return max(16, min(512, BLOCK_CELLS // max(candidates, 1)))


def nearest(queries: Tensor, candidates: Tensor, k: int) -> Nearest:
    """For each of `queries` (n, d), the k of `candidates` (m, d) with the highest dot product."""
    k = min(k, len(candidates))
    found = [(block @ candidates.T).topk(k) for block in queries.split(block_size(len(candidates)))]
    return Nearest(torch.cat([part.values for part in found]).float(), torch.cat([part.indices for part in found]))


def products(left: Tensor, right: Tensor) -> Iterator[Tensor]:
    """The matrix of dot products (n, m) in fp32, as blocks of rows."""
    return map(multiplier(right), left.split(block_size(len(right))))


def steady_products(
    questions: Tensor, vectors: Callable[[Tensor], Tensor], candidates: Tensor
) -> Iterator[tuple[Tensor, Tensor]]:
    """Blocks of `questions`, each with the dot products of its `vectors` and `candidates` (m, d).

    Every product has the same shape. Libraries pick their kernel, and so their rounding, by the shape, and an answer
    would otherwise depend on how many other questions were asked.
    """
    size, multiply = block_size(len(candidates)), multiplier(candidates)
    for block in questions.split(size):
        padded = torch.nn.functional.pad(vectors(block), (0, 0, 0, size - len(block)))
        yield block, multiply(padded)[: len(block)]


def maxima(blocks: Iterable[Tensor]) -> tuple[Tensor, Tensor]:
    """The highest score of each row (n,) and of each column (m,), of a matrix given as blocks of rows."""
    rows, columns = [], None
    for block in blocks:
        rows.append(block.amax(1))
        columns = block.amax(0) if columns is None else torch.maximum(columns, block.amax(0))
    assert columns is not None
    return torch.cat(rows), columns


def mutual_best(blocks: Iterable[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """Row, column and score of the cells that lead both their row and their column. A tie is no answer."""
    tops, columns = [], None
    for block in blocks:
        tops.append(_top_two(block))
        leaders = _top_two(block.T).scores
        columns = leaders if columns is None else torch.cat([columns, leaders], 1).topk(2).values
    assert columns is not None
    scores, y = torch.cat([top.scores for top in tops]), torch.cat([top.rows[:, 0] for top in tops])
    x = (scores[:, 0] > torch.maximum(scores[:, 1], columns[y, 1]) + TIE).nonzero()[:, 0]
    return x, y[x], scores[x, 0]


def _top_two(block: Tensor) -> Nearest:
    if block.shape[1] == 1:
        block = torch.nn.functional.pad(block, (0, 1), value=-torch.inf)
    return Nearest(*block.topk(2))


def graph_pairs(graphs: Tensor, among: Tensor) -> Iterator[tuple[int, int, Tensor, Tensor]]:
    """Each pair of graphs with their rows, given each row's graph (n,) and which rows take part (n,)."""
    members = {graph: ((graphs == graph) & among).nonzero()[:, 0] for graph in graphs[among].unique().tolist()}
    for a, b in combinations(members, 2):
        yield a, b, members[a], members[b]


def best_of_group(groups: Tensor, scores: Tensor) -> Tensor:
    """(n,) bool: the highest score of each group; the first of them, where several tie."""
    order = scores.argsort(descending=True, stable=True)
    order = order[groups[order].argsort(stable=True)]
    first = torch.ones_like(order, dtype=torch.bool)
    first[1:] = groups[order[1:]] != groups[order[:-1]]
    return torch.empty_like(first).scatter_(0, order, first)


def join(values: Tensor, ordered: Tensor) -> tuple[Tensor, Tensor]:
    """The positions in `values` and in the sorted `ordered` of every pair of equal numbers."""
    starts = torch.searchsorted(ordered, values)
    counts = torch.searchsorted(ordered, values, right=True) - starts
    left = torch.repeat_interleave(counts)
    return left, starts[left] + torch.arange(len(left), device=left.device) - (counts.cumsum(0) - counts)[left]
