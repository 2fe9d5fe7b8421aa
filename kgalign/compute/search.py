"""Nearest neighbours by dense vectors: exact, or through an index where the rows are many."""

import math
import sys
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from kgalign.compute.products import block_size
from kgalign.data.parameters.search import SearchParameters

HAS_INDEX = sys.platform != "darwin"  # On macOS, FAISS and torch each bring an OpenMP, and crash together.
GROUP_COLUMNS = 16  # `top_k` takes the maximum of this many columns at once.
MIN_GROUPS_PER_RESULT = 8  # With fewer groups, that saves no time.


class Nearest(NamedTuple):
    scores: Tensor
    """The scores of each query's neighbours, best first, shape (queries, k)."""
    rows: Tensor
    """The neighbours' rows among the candidates, shape (queries, k)."""


def nearest(queries: Tensor, candidates: Tensor, k: int, parameters: SearchParameters) -> Nearest:
    """Return, for each of `queries` (n, d), the k of `candidates` (m, d) with the highest dot product.

    On a CPU, a search too large to be exact goes through an index, and may miss some.
    """
    if _needs_index(queries, candidates, parameters):
        return nearest_by_index(queries, candidates, k, parameters)
    found = [top_k(block @ candidates.T, k) for block in queries.split(block_size(len(candidates)))]
    return Nearest(torch.cat([part.scores for part in found]).float(), torch.cat([part.rows for part in found]))


def nearest_both_ways(left: Tensor, right: Tensor, k: int, parameters: SearchParameters) -> tuple[Tensor, Tensor]:
    """Return the rows of `nearest` for `left` among `right`, and for `right` among `left`. One product serves both."""
    if _needs_index(left, right, parameters):
        return nearest_by_index(left, right, k, parameters).rows, nearest_by_index(right, left, k, parameters).rows
    size = 4 * block_size(len(right))
    forward = []
    no_columns = right.new_empty(len(right), 0)
    backward = Nearest(no_columns, no_columns.long())
    # One buffer serves all blocks, as the system takes long to hand out so much new memory.
    buffer = left.new_empty(min(size, len(left)), len(right))
    for start in range(0, len(left), size):
        block = left[start : start + size]
        scores = torch.mm(block, right.T, out=buffer[: len(block)])
        forward.append(top_k(scores, k).rows)
        in_block = top_k(scores.T, k)
        best, columns = top_k(torch.cat([backward.scores, in_block.scores], 1), k)
        backward = Nearest(best, torch.cat([backward.rows, in_block.rows + start], 1).gather(1, columns))
    return torch.cat(forward), backward.rows


def _needs_index(left: Tensor, right: Tensor, parameters: SearchParameters) -> bool:
    return (
        HAS_INDEX
        and left.device.type == "cpu"
        and len(left) * len(right) > parameters.max_exact_pairs
        and min(len(left), len(right)) > parameters.max_unindexed_rows
    )


def nearest_by_index(queries: Tensor, candidates: Tensor, k: int, parameters: SearchParameters) -> Nearest:
    """Search with FAISS, which scans an inverted file's nearest lists in 4-bit codes and scores the best exactly."""
    import faiss

    # A code stands for four numbers, and FAISS scans the codes in pairs.
    width = 8 * math.ceil(queries.shape[1] / 8)
    padding = (0, width - queries.shape[1])
    stored = pad(candidates.float(), padding).numpy()
    layout = f"IVF{2 * math.isqrt(len(stored))},PQ{width // 4}x4fs"
    index: Any = faiss.index_factory(width, layout, faiss.METRIC_INNER_PRODUCT)
    index.nprobe = parameters.probes
    index.cp.max_points_per_centroid = parameters.training_rows_per_list
    index.cp.min_points_per_centroid = 1
    refined = faiss.IndexRefineFlat(index)
    refined.k_factor = parameters.rescored
    refined.train(stored)
    refined.add(stored)
    scores, rows = map(torch.from_numpy, refined.search(pad(queries.float(), padding).numpy(), k))
    # Where the lists that were scanned hold too few rows, the first row stands in.
    return Nearest(scores.masked_fill_(rows < 0, 0), rows.clamp_min_(0))


def top_k(scores: Tensor, k: int) -> Nearest:
    """Return `scores.topk(k)` in a third of its time. The best k lie in the k groups with the highest maxima."""
    groups = scores.shape[1] // GROUP_COLUMNS
    if groups < MIN_GROUPS_PER_RESULT * k:
        return Nearest(*scores.topk(min(k, scores.shape[1])))
    grouped = scores[:, : groups * GROUP_COLUMNS]
    # A maximum is quick to take across the direction in which the scores lie in memory.
    if scores.stride(1) == 1:
        maxima = grouped.unflatten(1, (GROUP_COLUMNS, groups)).amax(1)
    else:
        maxima = grouped.T.unflatten(0, (GROUP_COLUMNS, groups)).amax(0).T.contiguous()
    best_groups = maxima.topk(k, sorted=False).indices
    members = best_groups[:, :, None] + groups * torch.arange(GROUP_COLUMNS, device=scores.device)
    ungrouped = torch.arange(groups * GROUP_COLUMNS, scores.shape[1], device=scores.device)
    columns = torch.cat([members.flatten(1), ungrouped.expand(len(scores), -1)], 1)
    best, positions = scores.gather(1, columns).topk(k)
    return Nearest(best, columns.gather(1, positions))


def reduced(vectors: Tensor, width: int) -> Tensor:
    """Return the rows' first `width` principal components, L2-normalised."""
    return normalize(vectors @ principal_directions(vectors, width))


def principal_directions(vectors: Tensor, count: int) -> Tensor:
    """Return the `count` directions in which the rows of `vectors` vary most, as the columns of a matrix."""
    directions: Tensor = torch.linalg.eigh(vectors.T @ vectors).eigenvectors
    return directions[:, -count:].contiguous()
