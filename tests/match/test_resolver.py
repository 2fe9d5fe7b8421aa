from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgalign.data.arrays import symmetric_matrix
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import Clustering, Resolver


def test_on_a_tree_the_probabilities_are_those_of_all_matchings_counted_out():
    pairs, logits = [(0, 3), (1, 3), (1, 4), (2, 4), (2, 5)], np.array([2.0, 1.0, -0.5, 3.0, 0.0])
    chosen = np.array(list(product([False, True], repeat=len(pairs))))
    matchings = chosen[[len(set(np.array(pairs)[row].ravel())) == 2 * row.sum() for row in chosen]]
    weights = np.exp(matchings @ logits)
    graphs = np.arange(6) // 3
    found = Resolver(graphs, np.arange(6)).probabilities(Pairs(*np.array(pairs).T, graphs), logits)
    assert found == pytest.approx(weights @ matchings / weights.sum())


@given(st.dictionaries(st.tuples(st.integers(0, 11), st.integers(0, 11)), st.floats(0.001, 1)))
def test_any_probabilities_become_confidences_that_agree_across_graphs(probabilities):
    graphs, known = np.arange(12) // 3, np.r_[0, 1, 2, 0, 3:11]
    probabilities = {(x, y): own for (x, y), own in probabilities.items() if graphs[x] < graphs[y]} | {(0, 3): 1}
    links = symmetric_matrix(*np.array(list(probabilities)).T, list(probabilities.values()), 12)
    table = Resolver(graphs, known).confidences(links).toarray()
    assert np.array_equal(table, table.T)
    assert (table.reshape(12, 4, 3).sum(2) <= 1 + 1e-6).all()
    same = (table >= 0.5) | np.eye(12, dtype=bool)
    assert np.array_equal(same @ same, same)
    assert (same.reshape(12, 4, 3).sum(2) <= 1).all()
    assert np.argwhere(table == 1).tolist() == [[0, 3], [3, 0]]


def test_a_pair_is_ruled_out_by_a_known_partner_a_rejection_or_an_excluded_row():
    resolver = Resolver(np.arange(8) // 4, np.array([0, 1, 2, 3, 0, 5, 6, 7]), np.array([[1, 5]]), np.array([7]))
    x, y = np.array([[0, 5], [1, 4], [1, 5], [1, 7], [1, 2], [1, 6]]).T
    assert resolver.allows(x, y).tolist() == [False] * 5 + [True]


def test_a_cluster_that_starts_with_two_rows_of_one_graph_moves_whole():
    clustering = Clustering(["a", "a", "b", "c", "c"], [0, 0, 2, 3, 4], rejected=np.array([[1, 4]]))
    assert clustering.join(2, 0) is None
    assert clustering.join(2, 4) == (1, 4)
    assert clustering.join(3, 1) is None
    assert clustering.labels == [3, 3, 3, 3, 4]
