"""Alignment induction, for entities and for words: Procrustes, then mutual nearest neighbours."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.hardware import product_dtype
from kgalign.compute.search import best_of_group, graph_pairs, nearest

NEAREST, SHARPNESS, BALANCINGS = 10, 40, 5
MEAN_PRIOR = 20  # a graph's mean is trusted as if this many zero vectors had gone into it too


class Links(NamedTuple):
    pairs: Tensor  # (n, 2) rows of two graphs
    strengths: Tensor  # (n,) 1 for a given link

    @classmethod
    def given(cls, pairs: Tensor) -> "Links":
        return cls(pairs, torch.ones(len(pairs), device=pairs.device))

    def plus(self, others: "Links") -> "Links":
        return Links(torch.cat([self.pairs, others.pairs]), torch.cat([self.strengths, others.strengths]))

    def where(self, kept: Tensor) -> "Links":
        return Links(self.pairs[kept], self.strengths[kept])

    def both_ways(self) -> "Links":
        return self.plus(Links(self.pairs.flip(1), self.strengths))


def procrustes(source: Tensor, target: Tensor, inertia: float) -> Tensor:
    """The rotation that brings `source` nearest to `target`. `inertia` holds it near none, as that many pairs would."""
    moments = source.T @ target + inertia * torch.eye(source.shape[1], device=source.device)
    left, _, right = torch.linalg.svd(moments.double())
    rotation: Tensor = (left @ right).float()
    return rotation


def in_one_space(vectors: Tensor, graphs: Tensor, links: Links, inertia: float = 1) -> Tensor:
    """Unit vectors, with each graph centred and then turned onto those that it has links to. Zeros stay zeros."""
    filled, vectors = vectors.any(1), vectors.clone()
    members = {graph: (graphs == graph) & filled for graph in graphs[filled].unique().tolist()}
    for rows in members.values():
        vectors[rows] = normalize(vectors[rows] - vectors[rows].sum(0) / (rows.sum() + MEAN_PRIOR))
    links, placed = links.both_ways(), torch.zeros_like(filled)
    while members:
        ties = {
            graph: links.where(rows[links.pairs[:, 0]] & placed[links.pairs[:, 1]]) for graph, rows in members.items()
        }
        graph = max(ties, key=lambda graph: len(ties[graph].pairs))
        rows, (pairs, strengths) = members.pop(graph), ties[graph]
        if len(pairs):
            own, other = vectors[pairs].unbind(1)
            vectors[rows] = vectors[rows] @ procrustes(own * strengths[:, None], other, inertia)
        placed |= rows
    return vectors


def mutual_neighbours(vectors: Tensor, graphs: Tensor, given: Tensor, spaces: Tensor) -> Links:
    """Strongest first. A row that `given` (n, 2) links to a graph seeks no other partner there."""
    found, given = Links.given(given[:0]), torch.cat([given, given.flip(1)])
    for a, b, left, right in graph_pairs(graphs, vectors.any(1)):
        left = left[~torch.isin(left, given[graphs[given[:, 1]] == b, 0])]
        right = right[~torch.isin(right, given[graphs[given[:, 1]] == a, 0])]
        if len(left) and len(right) and spaces[a] == spaces[b]:
            x, y, chances = _matched(vectors[left], vectors[right])
            found = found.plus(Links(torch.stack([left[x], right[y]], 1), chances.square()))
    return found.where(found.strengths.argsort(descending=True, stable=True))


def _matched(left: Tensor, right: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Mutual best under an inverted softmax, which keeps hubs down. It is repeated in both directions in turn."""
    left, right = (side.to(product_dtype(side.device)) for side in (left, right))
    forth, back = nearest(left, right, NEAREST), nearest(right, left, NEAREST)
    own, other = (torch.arange(len(side), device=side.device)[:, None] for side in (left, right))
    codes = torch.cat([(own * len(right) + forth.rows).flatten(), (back.rows * len(right) + other).flatten()])
    codes, places = codes.unique(return_inverse=True)
    cosines = torch.cat([forth.scores.flatten(), back.scores.flatten()])
    cosines = cosines.new_zeros(len(codes)).scatter_reduce_(0, places, cosines, "amax", include_self=False)
    x, y, chances = codes // len(right), codes % len(right), (SHARPNESS * cosines.double()).exp()
    for rows in (y, x) * BALANCINGS:
        chances /= chances.new_zeros(len(left) + len(right)).index_add_(0, rows, chances)[rows]
    kept = best_of_group(x, chances) & best_of_group(y, chances) & (cosines > 0)
    return x[kept], y[kept], chances[kept].float()
