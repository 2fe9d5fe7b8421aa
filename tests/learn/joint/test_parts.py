from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from worlds import SYLLABLES, world

from kgalign.core.agreement import confidences
from kgalign.core.arrays import cells, mates, symmetric
from kgalign.core.literals import plain
from kgalign.learn.joint import texts
from kgalign.learn.joint.judge import Batch, Judge, Lesson
from kgalign.learn.joint.matching import Candidates
from kgalign.learn.joint.network import Network, Overlay
from kgalign.learn.joint.pairs import pair_products
from kgalign.learn.joint.slices import LinkSlice
from kgalign.learn.joint.translation import translated


def test_on_a_tree_the_chances_are_those_of_all_matchings_counted_out():
    pairs, logits = [(0, 3), (1, 3), (1, 4), (2, 4), (2, 5)], np.array([2.0, 1.0, -0.5, 3.0, 0.0])
    chosen = np.array(list(product([False, True], repeat=len(pairs))))
    matchings = chosen[[len(set(np.array(pairs)[row].ravel())) == 2 * row.sum() for row in chosen]]
    weights = np.exp(matchings @ logits)
    candidates = Candidates(*np.array(pairs).T, np.arange(6) // 3, 2)
    assert candidates.chances(logits) == pytest.approx(weights @ matchings / weights.sum())


@given(st.dictionaries(st.tuples(st.integers(0, 11), st.integers(0, 11)), st.floats(0.001, 1)))
def test_any_chances_become_confidences_that_agree_across_graphs(chances):
    graphs, known = np.arange(12) // 3, np.r_[0, 1, 2, 0, 3:11]
    chances = {(x, y): chance for (x, y), chance in chances.items() if graphs[x] < graphs[y]} | {(0, 3): 1}
    table = confidences(symmetric(*np.array(list(chances)).T, list(chances.values()), 12), graphs, known).toarray()
    assert np.array_equal(table, table.T)
    assert (table.reshape(12, 4, 3).sum(2) <= 1 + 1e-6).all()
    same = (table >= 0.5) | np.eye(12, dtype=bool)
    assert np.array_equal(same @ same, same)
    assert (same.reshape(12, 4, 3).sum(2) <= 1).all()
    assert np.argwhere(table == 1).tolist() == [[0, 3], [3, 0]]


def test_the_written_gradient_is_that_of_asking_with_and_without_the_right_row():
    questions, right = torch.tensor([0, 0, 0, 1, 1]), torch.tensor([False, True, False, False, False])
    logits = torch.tensor([0.5, 1.0, -2.0, 0.3, 0.1], requires_grad=True)
    batch = Batch(torch.empty(5, 0), torch.zeros(5), questions, right, torch.tensor([0.3, 0.6]), torch.tensor([1, 0.2]))

    def loss(rows, answer):
        return -torch.cat([torch.zeros(1), logits[rows]]).log_softmax(0)[answer]

    (0.7 * loss([0, 1, 2], 2) + 0.3 * loss([0, 2], 0) + 0.2 * loss([3, 4], 0)).backward()
    torch.testing.assert_close(batch.errors(logits.detach()), logits.grad)


def test_the_judge_learns_what_no_weighted_sum_can_and_its_check_tells():
    rng = np.random.default_rng(0)
    right = np.tile([True, False, False], 500)
    a = rng.choice([-1.0, 1.0], 1500)
    judge = Judge(["bias", "a", "b"], {}, rng)
    inputs = judge.inputs({"bias": np.ones(1500), "a": a, "b": np.where(right, a, -a)})
    lesson = Lesson(inputs, np.zeros(1500), np.arange(1500) // 3, right, np.full(500, 0.5), np.ones(500))
    assert judge.check(lesson)["hits1"] == 0
    judge.learn(lesson, 200)
    figures = judge.check(lesson)
    assert (figures["hits1"], figures["n"]) == (100, 500)
    assert figures["calibration_error"] < 3


def test_under_known_links_the_overlay_counts_what_cypher_does():
    graph = world(known=0.6).graph
    network = Network(graph.facts, np.repeat([0, 1], 240), np.repeat([0, 1], 6))
    shared = Overlay(network, mates(graph.entities["canon"].to_numpy())).shared.toarray()[::2, ::2]
    expected = np.zeros((12, 12))
    expected[graph.overlaps["left"], graph.overlaps["right"]] = graph.overlaps["shared"]
    assert expected.sum() > 100
    assert np.array_equal(shared, expected)


def test_the_slices_of_the_links_share_no_entity_and_make_up_the_whole():
    known = world(graphs=4, known=0.7).graph.entities["canon"].to_numpy()
    rest, taught, checked = LinkSlice.of(known, np.random.default_rng(0))
    assert np.array_equal((mates(rest) + taught + checked).toarray(), mates(known).toarray())
    assert 0 < checked.nnz < taught.nnz
    assert not set(known[cells(taught)[0]]) & set(known[cells(checked)[0]])


def test_a_script_is_learned_from_links_and_a_wrong_link_does_not_vouch_for_itself():
    rng, size = np.random.default_rng(0), 600
    words = rng.integers(len(SYLLABLES), size=(size, 4))
    names = ["".join(SYLLABLES[n] for n in word) for word in words] + [
        "".join(chr(0x4E00 + n) for n in word) for word in words
    ]
    x = np.arange(500)
    y = size + np.r_[np.roll(x[:50], 1), x[50:]]
    spelling = texts.spelling([plain(name) for name in names])
    vectors = translated(
        texts.own_script(names), spelling, symmetric(x, y, 1, 2 * size), np.arange(2 * size) // size, rng
    )
    best = (vectors[500:size] @ vectors[size:].T).argmax(1)
    assert (best == torch.arange(500, size)).float().mean() > 0.8
    assert pair_products(vectors, x[:50], y[:50]).mean() < 0.3 * pair_products(vectors, x[50:], y[50:]).mean()
