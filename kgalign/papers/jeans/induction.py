"""JEANS's alignment induction, for entities and for words: Procrustes, then mutual nearest neighbours."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.hardware import product_dtype
from kgalign.compute.search import nearest
from kgalign.compute.tensors import is_best_of_group
from kgalign.data.settings import Settings
from kgalign.papers.links import Links
from kgalign.papers.partners import graph_pairs


def procrustes(source: Tensor, target: Tensor, inertia: float) -> Tensor:
    """Return the rotation (d, d) that brings `source` (n, d) nearest to `target` (n, d).

    `inertia` holds it near the identity, as firmly as that many pairs would.
    """
    moments = source.T @ target + inertia * torch.eye(source.shape[1], device=source.device)
    left, _, right = torch.linalg.svd(moments.double())
    rotation: Tensor = (left @ right).float()
    return rotation


def in_one_space(vectors: Tensor, graphs: Tensor, links: Links, centring_prior: float, inertia: float) -> Tensor:
    """Return unit vectors, with each graph centred and then rotated onto those that it has links to.

    The graph with the most links to those already placed goes next. Rows of zeros stay as they are.
    """
    has_vector = vectors.any(1)
    vectors = vectors.clone()
    waiting = {graph: (graphs == graph) & has_vector for graph in graphs[has_vector].unique().tolist()}
    for rows in waiting.values():
        mean = vectors[rows].sum(0) / (rows.sum() + centring_prior)
        vectors[rows] = normalize(vectors[rows] - mean)

    links = links.both_ways()
    starts, ends = links.pairs.T
    is_placed = torch.zeros_like(has_vector)
    while waiting:
        anchors = {graph: links.where(rows[starts] & is_placed[ends]) for graph, rows in waiting.items()}
        graph = max(anchors, key=lambda graph: len(anchors[graph].pairs))
        rows = waiting.pop(graph)
        pairs, strengths = anchors[graph]
        if len(pairs):
            source, target = vectors[pairs].unbind(1)
            vectors[rows] = vectors[rows] @ procrustes(source * strengths[:, None], target, inertia)
        is_placed |= rows
    return vectors


def mutual_neighbours(vectors: Tensor, graphs: Tensor, given: Links, spaces: Tensor, settings: Settings) -> Links:
    """Return the rows that are each other's nearest neighbours, strongest first.

    As in the paper, a row that a `given` link ties to a graph seeks no other partner there. Only graphs with the same
    label in `spaces` are compared.
    """
    found = Links.none(vectors.device)
    starts, ends = given.both_ways().pairs.T
    for a, b, left, right in graph_pairs(graphs, vectors.any(1)):
        left = left[~torch.isin(left, starts[graphs[ends] == b])]
        right = right[~torch.isin(right, starts[graphs[ends] == a])]
        if len(left) and len(right) and spaces[a] == spaces[b]:
            x, y, probabilities = _mutual_best(vectors[left], vectors[right], settings)
            found = found.plus(Links(torch.stack([left[x], right[y]], 1), probabilities.square()))
    return found.where(found.strengths.argsort(descending=True, stable=True))


def _mutual_best(left: Tensor, right: Tensor, settings: Settings) -> tuple[Tensor, Tensor, Tensor]:
    """Return the left row, the right row and the probability of the mutual best pairs under an inverted softmax.

    That softmax keeps hubs down. It is repeated in both directions in turn.
    """
    parameters = settings.jeans.induction
    x, y, cosines = _candidates(left, right, settings)
    probabilities = (parameters.inverse_temperature * cosines.double()).exp()
    for _ in range(parameters.sweeps):
        for rows in (y, x):
            probabilities /= probabilities.new_zeros(len(left) + len(right)).index_add_(0, rows, probabilities)[rows]
    kept = is_best_of_group(x, probabilities) & is_best_of_group(y, probabilities) & (cosines > 0)
    return x[kept], y[kept], probabilities[kept].float()


def _candidates(left: Tensor, right: Tensor, settings: Settings) -> tuple[Tensor, Tensor, Tensor]:
    """Return the left row, the right row and the cosine of each pair in which one is among the other's nearest."""
    device = left.device
    left = left.to(product_dtype(device))
    right = right.to(product_dtype(device))
    forward = nearest(left, right, settings.jeans.induction.nearest, settings.search)
    backward = nearest(right, left, settings.jeans.induction.nearest, settings.search)
    forward_codes = torch.arange(len(left), device=device)[:, None] * len(right) + forward.rows
    backward_codes = backward.rows * len(right) + torch.arange(len(right), device=device)[:, None]
    codes, positions = torch.cat([forward_codes.flatten(), backward_codes.flatten()]).unique(return_inverse=True)
    scores = torch.cat([forward.scores.flatten(), backward.scores.flatten()])
    cosines = scores.new_zeros(len(codes)).scatter_reduce_(0, positions, scores, "amax", include_self=False)
    return codes // len(right), codes % len(right), cosines
