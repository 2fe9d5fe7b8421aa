"""Searches between two sets of rows. A matrix of all their scores exists only a block of rows at a time."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from math import isqrt
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from kgalign.compute.hardware import multiplier

BLOCK_CELLS = 2**23
EXACT_CELLS, FEW = 2**30, 5000  # pairs that are compared exactly; rows that repay no index
PROBES, RESCORED = 32, 8  # lists that a query scans; candidates that it scores exactly, for each one wanted
HAS_INDEX = sys.platform != "darwin"  # there, FAISS and torch each bring an OpenMP, and crash together
GROUP = 16
TIE = 1e-6  # scores closer than this differ by rounding alone


class Nearest(NamedTuple):
    scores: Tensor  # (n, k), best first
    rows: Tensor  # (n, k)


def block_size(candidates: int) -> int:
    """How many queries to score at once."""
    return max(64, min(512, BLOCK_CELLS // max(candidates, 1)))


def nearest(queries: Tensor, candidates: Tensor, k: int) -> Nearest:
    """For each of `queries` (n, d), the k of `candidates` (m, d) with the highest dot product.

    On a CPU, a search too large to be exact goes through an index, and may miss some.
    """
    if _is_large(queries, candidates):
        return indexed(queries, candidates, k)
    found = [top_k(block @ candidates.T, k) for block in queries.split(block_size(len(candidates)))]
    return Nearest(torch.cat([part.scores for part in found]).float(), torch.cat([part.rows for part in found]))


def nearest_both_ways(left: Tensor, right: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The rows of `nearest` for `left` among `right`, and for `right` among `left`. One product serves both."""
    if _is_large(left, right):
        return indexed(left, right, k).rows, indexed(right, left, k).rows
    nothing, size = right.new_empty(len(right), 0), 4 * block_size(len(right))
    forth, back = [], Nearest(nothing, nothing.long())
    for start in range(0, len(left), size):
        scores = left[start : start + size] @ right.T
        forth.append(top_k(scores, k).rows)
        own = top_k(scores.T, k)
        values, places = top_k(torch.cat([back.scores, own.scores], 1), k)
        back = Nearest(values, torch.cat([back.rows, own.rows + start], 1).gather(1, places))
    return torch.cat(forth), back.rows


def _is_large(left: Tensor, right: Tensor) -> bool:
    return (
        HAS_INDEX
        and left.device.type == "cpu"
        and len(left) * len(right) > EXACT_CELLS
        and min(len(left), len(right)) > FEW
    )


def indexed(queries: Tensor, candidates: Tensor, k: int) -> Nearest:
    """By FAISS: the nearest lists of an inverted file are scanned in 4-bit codes, and the best scored exactly."""
    import faiss

    width = -(-queries.shape[1] // 8) * 8
    left, right = (pad(part.float(), (0, width - part.shape[1])).numpy() for part in (queries, candidates))
    layout = f"IVF{2 * isqrt(len(right))},PQ{width // 4}x4fs"
    index: Any = faiss.index_factory(width, layout, faiss.METRIC_INNER_PRODUCT)
    index.nprobe, index.cp.max_points_per_centroid, index.cp.min_points_per_centroid = PROBES, 40, 1
    refined = faiss.IndexRefineFlat(index)
    refined.k_factor = RESCORED
    refined.train(right)
    refined.add(right)
    scores, rows = map(torch.from_numpy, refined.search(left, k))
    # Where the lists that were scanned hold too few, the first row stands in.
    return Nearest(scores.masked_fill_(rows < 0, 0), rows.clamp_min_(0))


def top_k(scores: Tensor, k: int) -> Nearest:
    """`topk` of each row, in a third of its time: the best k lie in the k groups of columns with the highest maxima."""
    rows, groups = len(scores), scores.shape[1] // GROUP
    if groups < 8 * k:
        return Nearest(*scores.topk(min(k, scores.shape[1])))
    whole = scores[:, : groups * GROUP]
    # A maximum is quick to take across the direction in which the scores lie in memory.
    if scores.stride(1) == 1:
        leaders = whole.unflatten(1, (GROUP, groups)).amax(1).topk(k, sorted=False).indices
    else:
        leaders = whole.T.unflatten(0, (GROUP, groups)).amax(0).T.contiguous().topk(k, sorted=False).indices
    columns = (leaders[:, :, None] + groups * torch.arange(GROUP, device=scores.device)).flatten(1)
    rest = torch.arange(groups * GROUP, scores.shape[1], device=scores.device).expand(rows, -1)
    columns = torch.cat([columns, rest], 1)
    values, places = scores.gather(1, columns).topk(k)
    return Nearest(values, columns.gather(1, places))


def reduced(vectors: Tensor, width: int) -> Tensor:
    """Unit vectors in the `width` directions in which `vectors` vary most."""
    return normalize(vectors @ principal_directions(vectors, width))


def principal_directions(vectors: Tensor, count: int) -> Tensor:
    """Return the `count` directions in which the rows of `vectors` vary most, as the columns of a matrix."""
    directions: Tensor = torch.linalg.eigh(vectors.T @ vectors).eigenvectors
    return directions[:, -count:].contiguous()


def product_blocks(left: Tensor, right: Tensor) -> Iterator[Tensor]:
    """The matrix of dot products (n, m) in fp32, as blocks of rows."""
    return map(multiplier(right), left.split(block_size(len(right))))


def reproducible_products(
    questions: Tensor, vectors: Callable[[Tensor], Tensor], candidates: Tensor
) -> Iterator[tuple[Tensor, Tensor]]:
    """Blocks of `questions`, each with the dot products of its `vectors` and `candidates` (m, d).

    Every product has the same shape. Libraries pick their kernel, and so their rounding, by the shape, and an answer
    would otherwise depend on how many other questions were asked.
    """
    size, multiply = block_size(len(candidates)), multiplier(candidates)
    for block in questions.split(size):
        padded = pad(vectors(block), (0, 0, 0, size - len(block)))
        yield block, multiply(padded)[: len(block)]


def row_and_column_maxima(blocks: Iterable[Tensor]) -> tuple[Tensor, Tensor]:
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
        block = pad(block, (0, 1), value=-torch.inf)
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


def sorted_tensor_join(values: Tensor, ordered: Tensor) -> tuple[Tensor, Tensor]:
    """The positions in `values` and in the sorted `ordered` of every pair of equal numbers."""
    starts = torch.searchsorted(ordered, values)
    counts = torch.searchsorted(ordered, values, right=True) - starts
    left = torch.repeat_interleave(counts)
    return left, starts[left] + torch.arange(len(left), device=left.device) - (counts.cumsum(0) - counts)[left]
