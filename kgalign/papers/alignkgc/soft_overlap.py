"""The soft overlap of relations (AlignKGC, eq. 11-14).

Comparing every SO pair with every other is quadratic in the facts, and eq. 14 gives next to nothing for all but the
closest. So two facts are compared only if their subjects are near neighbours and their objects are too.
"""

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.graph import Tensors
from kgalign.compute.hardware import product_dtype
from kgalign.compute.search import best_of_group, graph_pairs, nearest, sorted_tensor_join
from kgalign.papers.alignkgc.beliefs import Beliefs, best_partners, equivalence

NEIGHBOURS = 3
# w and c of eq. 14 before any evidence: an even chance at a similarity of one half.
PRIOR = (10.0, -5.0)


def similarity(subject_cosines: Tensor, object_cosines: Tensor) -> Tensor:
    """Eq. 12's AND of two cosines. Its sigmoids are left out: they squeeze the range to 0.07-0.53."""
    return subject_cosines.clamp_min(0) * object_cosines.clamp_min(0)


def soft_beliefs(vectors: Tensor, graph: Tensors, hard: Beliefs) -> Beliefs:
    """b_SA for each pair of relations with any soft overlap, given the entities' `vectors` (entities, d)."""
    return gated_beliefs(vectors, graph, hard)[0]


def gated_beliefs(vectors: Tensor, graph: Tensors, hard: Beliefs) -> tuple[Beliefs, tuple[float, float]]:
    """`soft_beliefs`, and the w and c that they rest on."""
    units = normalize(vectors).to(product_dtype(vectors.device))
    s, r, o = graph.facts.T
    size = len(graph.relation_graph)
    in_use = torch.bincount(torch.cat([s, o]), minlength=len(units)) > 0
    matches = [
        _matches(units, graph.facts, left, right) for _, _, left, right in graph_pairs(graph.entity_graph, in_use)
    ]
    if not matches:
        return hard, PRIOR
    i, j, similarities = (torch.cat(part) for part in zip(*matches, strict=True))
    codes, pair = (r[i] * size + r[j]).unique(return_inverse=True)

    silver = best_partners(hard, graph.relation_graph).pairs
    judged, same = _hard_verdicts(r[i], r[j], silver, graph.relation_graph)
    w, c = fit_gate(similarities[judged], same[judged])
    overlaps = torch.zeros(len(codes), device=codes.device).index_add_(0, pair, torch.sigmoid(w * similarities + c))
    pairs, sizes = torch.stack([codes // size, codes % size], 1), torch.bincount(r, minlength=size)
    return Beliefs(pairs, equivalence(overlaps, sizes[pairs[:, 0]], sizes[pairs[:, 1]])), (w, c)


def mutual_matching(i: Tensor, j: Tensor, relations: Tensor, similarities: Tensor) -> Tensor:
    """(n,) bool: facts i and j are each other's strongest partner within their pair of relations (eq. 14's P)."""
    size = len(relations) + int(relations.max())
    forth = best_of_group(i * size + relations[j], similarities)
    return forth & best_of_group(j * size + relations[i], similarities)


def fit_gate(similarities: Tensor, same: Tensor) -> tuple[float, float]:
    """Eq. 14's w and c, by logistic regression of the hard overlaps' verdicts on the matches' similarities.

    Eq. 15 cannot train them: it is least when every belief is zero.
    """
    x, y = similarities.double().cpu().numpy(), same.cpu().numpy()

    def loss(gate: np.ndarray) -> tuple[float, np.ndarray]:
        logits, drift = gate[0] * x + gate[1], gate - PRIOR
        errors = expit(logits) - y
        value = (np.logaddexp(0, logits) - y * logits).sum() + (drift**2).sum()
        return value, np.array([(errors * x).sum(), errors.sum()]) + 2 * drift

    w, c = minimize(loss, PRIOR, jac=True, bounds=[(0, None), (None, None)]).x
    return float(w), float(c)


def _hard_verdicts(left: Tensor, right: Tensor, silver: Tensor, graphs: Tensor) -> tuple[Tensor, Tensor]:
    """For pairs of relations: whether either has a silver partner in the other's graph, and whether it is the other."""
    size = len(graphs)
    x, y = silver.T
    judged = torch.isin(left * size + graphs[right], x * size + graphs[y])
    judged |= torch.isin(right * size + graphs[left], y * size + graphs[x])
    return judged, torch.isin(left * size + right, x * size + y)


def _matches(units: Tensor, facts: Tensor, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The matched facts of two graphs, given their entities: rows i and j of `facts`, and S[i, j] of eq. 13."""
    s, r, o = facts.T.contiguous()
    cosines, neighbours = nearest(units[left], units[right], NEIGHBOURS)
    own, other = torch.isin(s, left).nonzero()[:, 0], torch.isin(s, right).nonzero()[:, 0]
    subjects, objects = torch.searchsorted(left, s[own]), torch.searchsorted(left, o[own])
    # (own facts, k, k): every SO pair of the other graph that could be close to each fact's.
    wanted = right[neighbours[subjects]][:, :, None] * len(units) + right[neighbours[objects]][:, None, :]
    closeness = similarity(cosines[subjects][:, :, None], cosines[objects][:, None, :])
    stated, order = (s[other] * len(units) + o[other]).sort(stable=True)
    asked, found = sorted_tensor_join(wanted.flatten(), stated)
    i, j, similarities = own[asked // neighbours.shape[1] ** 2], other[order[found]], closeness.flatten()[asked]
    kept = mutual_matching(i, j, r, similarities)
    return i[kept], j[kept], similarities[kept]
