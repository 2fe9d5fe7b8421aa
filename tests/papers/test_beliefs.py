import numpy as np
import pytest
import torch
from helpers import read, training_graph
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from kgalign import Settings, Split
from kgalign.compute.graph import KnowledgeGraph
from kgalign.data.splits import hold_out
from kgalign.papers.alignkgc import beliefs
from kgalign.papers.alignkgc import soft_overlap as soft
from kgalign.papers.links import Links

CPU = torch.device("cpu")


def as_dict(found):
    return dict(zip(map(tuple, found.pairs.tolist()), found.strengths.tolist(), strict=True))


def test_silver_pairs_are_best_partners_within_each_pair_of_graphs():
    found = Links(torch.tensor([[0, 2], [1, 2], [1, 3], [0, 4], [0, 3]]), torch.tensor([0.9, 0.8, 0.5, 0.1, 0.005]))
    assert list(as_dict(beliefs.best_partners(found, torch.tensor([0, 0, 1, 1, 2])))) == [(0, 2), (0, 4)]
    assert len(beliefs.above_threshold(found, 0.01).pairs) == 4


def test_with_one_hot_vectors_the_soft_overlap_is_the_hard_one(folder):
    """This is the paper's proposition 1."""
    steep = Settings(alignkgc={"soft_overlap": {"prior_slope": 100, "prior_intercept": -50}})
    graph = training_graph(hold_out(read(folder), Split(known_links=0.6, split_facts=True)))
    known = KnowledgeGraph.of(graph)
    hard = beliefs.hard_beliefs(graph.overlaps, "equivalence", CPU)
    vectors = torch.nn.functional.one_hot(known.entity_clusters).float()
    found, _ = soft.soft_beliefs(vectors, known, Links.none(CPU), steep)
    assert as_dict(found.where(found.strengths > 1e-6)) == pytest.approx(as_dict(hard), abs=1e-5)
    assert len(hard.pairs) >= 4


def test_similar_vectors_reveal_relations_that_share_no_known_link(folder):
    dataset = read(folder)
    graph = training_graph(hold_out(dataset, Split(known_links=0)))
    torch.manual_seed(0)
    vectors = torch.randn(240, 32)
    vectors[dataset.links[:, 1]] = vectors[dataset.links[:, 0]] + 0.3 * torch.randn(120, 32)
    known = KnowledgeGraph.of(graph)
    hard = beliefs.hard_beliefs(graph.overlaps, "equivalence", CPU)
    every, _ = soft.soft_beliefs(vectors, known, hard, Settings())
    found = as_dict(beliefs.best_partners(every, known.relation_graphs))
    assert not len(hard.pairs)
    assert sorted(found) == list(map(tuple, dataset.relation_links.tolist()))
    assert min(found.values()) > 0.9


def test_the_mutual_matching_is_one_to_one_and_near_the_hungarian_optimum():
    rng = np.random.default_rng(0)
    scores = torch.tensor(0.5 * rng.random((30, 30)) + 0.45 * np.eye(30)[rng.permutation(30)])
    i, j = torch.cartesian_prod(torch.arange(30), torch.arange(30, 60)).T
    kept = soft.mutual_matching(i, j, torch.arange(60) // 30, scores.flatten())
    assert len(i[kept].unique()) == len(j[kept].unique()) == kept.sum()
    optimum = scores[linear_sum_assignment(scores, maximize=True)].sum()
    assert 0.85 * optimum < scores.flatten()[kept].sum() <= optimum + 1e-9


def test_the_gate_learns_from_labels_and_keeps_its_prior_without_any():
    rng = np.random.default_rng(0)
    x = rng.random(50_000)
    same = rng.random(len(x)) < expit(4 * x - 1)
    prior = soft.Gate(10, -5)
    assert soft.fit_gate(torch.tensor(x), torch.tensor(same), prior) == pytest.approx((4, -1), abs=0.15)
    assert soft.fit_gate(torch.empty(0), torch.empty(0, dtype=torch.bool), prior) == prior
