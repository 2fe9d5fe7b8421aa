"""The soft overlap of relations (AlignKGC, eq. 11-14).

Comparing every SO pair with every other is quadratic in the facts, and eq. 14 gives next to nothing for all but the
closest. So two facts are compared only if their subjects are near neighbours and their objects are too.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.hardware import product_dtype
from kgalign.compute.search import nearest
from kgalign.compute.tensors import equal_positions, is_best_of_group, to_array
from kgalign.data.settings import Settings
from kgalign.papers.alignkgc.beliefs import best_partners, equivalence
from kgalign.papers.links import Links
from kgalign.papers.partners import GraphPair, graph_pairs


class Gate(NamedTuple):
    """These are w and c of eq. 14."""

    slope: float
    intercept: float

    def increments(self, similarities: Tensor) -> Tensor:
        """Return what each matched pair of facts adds to the soft overlap: σ(w · S + c), as in eq. 14."""
        return torch.sigmoid(self.slope * similarities + self.intercept)


def similarity(subject_cosines: Tensor, object_cosines: Tensor) -> Tensor:
    """Return eq. 12's AND of two cosines. Its sigmoids are left out, since they squeeze the range to 0.07-0.53."""
    return subject_cosines.clamp_min(0) * object_cosines.clamp_min(0)


def soft_beliefs(vectors: Tensor, graph: KnowledgeGraph, hard: Links, settings: Settings) -> tuple[Links, Gate]:
    """Return b_SA for each pair of relations with any soft overlap, and the gate that was fitted for it.

    `vectors` has the shape (entities, d). The `hard` beliefs train the gate.
    """
    parameters = settings.alignkgc.soft_overlap
    prior = Gate(parameters.prior_slope, parameters.prior_intercept)
    units = normalize(vectors).to(product_dtype(vectors.device))
    has_facts = torch.bincount(graph.facts[:, ::2].flatten(), minlength=len(units)) > 0
    pairs_of_graphs = list(graph_pairs(graph.entity_graphs, has_facts))
    if not pairs_of_graphs:
        return hard, prior
    matches = Links.none(graph.device)
    for pair in pairs_of_graphs:
        matches = matches.plus(_matched_facts(units, graph.facts, pair, settings))

    relations = graph.facts[:, 1]
    left, right = relations[matches.pairs].T
    silver = best_partners(hard, graph.relation_graphs)
    is_labelled, is_same = _silver_labels(left, right, silver.pairs, graph.relation_graphs)
    gate = fit_gate(matches.strengths[is_labelled], is_same[is_labelled], prior)

    count = graph.relation_count
    codes, numbers = (left * count + right).unique(return_inverse=True)
    overlaps = torch.zeros(len(codes), device=graph.device).index_add_(0, numbers, gate.increments(matches.strengths))
    pairs = torch.stack([codes // count, codes % count], 1)
    sizes = torch.bincount(relations, minlength=count)
    return Links(pairs, equivalence(overlaps, sizes[pairs[:, 0]], sizes[pairs[:, 1]])), gate


def mutual_matching(i: Tensor, j: Tensor, relations: Tensor, similarities: Tensor) -> Tensor:
    """Return whether facts i and j are each other's best partner within their pair of relations (eq. 14's P)."""
    size = int(relations.max()) + 1
    is_best_for_i = is_best_of_group(i * size + relations[j], similarities)
    is_best_for_j = is_best_of_group(j * size + relations[i], similarities)
    return is_best_for_i & is_best_for_j


def fit_gate(similarities: Tensor, is_same: Tensor, prior: Gate) -> Gate:
    """Fit eq. 14's w and c by a logistic regression of the silver labels on the matched facts' similarities.

    Eq. 15 cannot train them, since it is lowest when every belief is zero.
    """
    x = to_array(similarities.double())
    y = to_array(is_same)

    def loss_and_gradient(gate: np.ndarray) -> tuple[float, np.ndarray]:
        logits = gate[0] * x + gate[1]
        drift = gate - prior
        loss = (np.logaddexp(0, logits) - y * logits).sum() + (drift**2).sum()
        errors = expit(logits) - y
        return loss, np.array([(errors * x).sum(), errors.sum()]) + 2 * drift

    slope, intercept = minimize(loss_and_gradient, prior, jac=True, bounds=[(0, None), (None, None)]).x
    return Gate(float(slope), float(intercept))


def _silver_labels(left: Tensor, right: Tensor, silver: Tensor, graphs: Tensor) -> tuple[Tensor, Tensor]:
    """Return whether either of two relations has a silver partner in the other's graph, and if it is the other."""
    size = len(graphs)
    x, y = silver.T
    left_has_partner = torch.isin(left * size + graphs[right], x * size + graphs[y])
    right_has_partner = torch.isin(right * size + graphs[left], y * size + graphs[x])
    return left_has_partner | right_has_partner, torch.isin(left * size + right, x * size + y)


def _matched_facts(units: Tensor, facts: Tensor, graphs: GraphPair, settings: Settings) -> Links:
    """Return the matched rows i and j of `facts` for two graphs, each with S[i, j] of eq. 13."""
    subjects, relations, objects = facts.T.contiguous()
    size = len(units)
    left_facts = torch.isin(subjects, graphs.left).nonzero()[:, 0]
    right_facts = torch.isin(subjects, graphs.right).nonzero()[:, 0]
    k = settings.alignkgc.soft_overlap.nearest
    cosines, positions = nearest(units[graphs.left], units[graphs.right], k, settings.search)
    neighbours = graphs.right[positions]

    # These have the shape (left facts, k, k), for every SO pair of the right graph that could be close to a fact's.
    s = torch.searchsorted(graphs.left, subjects[left_facts])
    o = torch.searchsorted(graphs.left, objects[left_facts])
    near_pairs = neighbours[s][:, :, None] * size + neighbours[o][:, None, :]
    near_similarities = similarity(cosines[s][:, :, None], cosines[o][:, None, :])

    stated_pairs, order = (subjects[right_facts] * size + objects[right_facts]).sort(stable=True)
    near, stated = equal_positions(near_pairs.flatten(), stated_pairs)
    i = left_facts[near // neighbours.shape[1] ** 2]
    j = right_facts[order[stated]]
    similarities = near_similarities.flatten()[near]
    return Links(torch.stack([i, j], 1), similarities).where(mutual_matching(i, j, relations, similarities))
