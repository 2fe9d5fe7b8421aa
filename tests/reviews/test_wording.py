"""Plain words, marked differences, search, and the measured precision."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from kgalign.api.live.search import EntitySearch
from kgalign.data.arrays import NO_ROWS, pair_codes
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews import wording
from kgalign.reviews.sample import Judgements, Measurement, measure
from kgalign.reviews.side_by_side import marked


def test_weights_become_sentences_with_those_in_favour_first():
    assert wording.weights_in_words({"types": -1.0, "names": 14.2, "codes": 0.2, "values": 3.0}) == (
        "Very strongly for: the names are alike. Strongly for: their values agree. "
        "Slightly against: their types do not fit."
    )
    assert [wording.percentage(own) for own in (0, 0.004, 0.5, 0.9999, 1)] == [
        "0%",
        "under 1%",
        "50%",
        "over 99%",
        "100%",
    ]


@pytest.mark.parametrize(
    ("relation", "outgoing", "incoming"),
    [
        ("company id", "company", "company of"),
        ("made by", "made by", "made by it"),
        ("has part", "has part", "part of"),
    ],
)
def test_a_relation_reads_in_both_directions(relation, outgoing, incoming):
    assert [wording.role(relation, own) for own in (False, True)] == [outgoing, incoming]


@pytest.mark.parametrize(
    ("value", "other", "marks"),
    [
        ("Smith, John A.", "john smith", ["A"]),
        ("02/03/1901", "03/02/1901", ["03"]),
        ("東京都港区", "東京都北区", ["港"]),
        ("مصباح القاهرة", "مصباح الجيزة", ["القاهرة"]),
        ("Tokyo", "東京", []),
    ],
)
def test_only_what_differs_is_marked(value, other, marks):
    assert [piece for piece, differs in marked(value, [other, "#" * 30]) if differs] == marks


@given(st.text(), st.text())
def test_marks_lose_no_text(value, other):
    assert "".join(piece for piece, _ in marked(value, [other])) == value


def test_search_puts_whole_names_first_and_falls_back_on_values():
    names = ["Bad Zürich", "Zurich Airport", "ZÜRICH", "Zurich", "Airport of Zurich"]
    entities = pd.DataFrame({"id": ["a", "b", "c", "_:blank", "e"], "name": names}, dtype="str")
    values = pd.DataFrame({"entity": [1], "value": ["info@zrh.example"]})
    search = EntitySearch(entities, values, np.zeros(5, int))
    assert search.find(" zurich ", 9) == [2, 1, 0, 4]
    assert search.find("zurich airport", 9) == [1, 4]
    assert (search.find("@ZRH", 9), search.find("richzur", 9), search.find(" ", 9)) == ([1], [], [])


@given(st.integers(1, 300), st.integers(0, 50))
def test_the_interval_is_clopper_and_pearsons_and_doubt_only_widens_it(right, wrong):
    low, high = Measurement(right, wrong, 0, 10**6).interval
    assert (low, high) == pytest.approx(tuple(binomtest(right, right + wrong).proportion_ci()), abs=1e-6)
    wider = Measurement(right, wrong, 5, 10**6).interval
    assert wider[0] < low
    assert wider[1] >= high


def test_only_the_unbroken_start_of_the_random_order_is_the_sample():
    x = np.arange(0, 2000, 2)
    ordered = ScoredPairs(x, x + 1, np.ones(len(x)))
    codes = pair_codes(x, x + 1)
    clusters = np.arange(2000)
    clusters[x[:300] + 1] = x[:300]
    # A review has picked out the wrong links from 500 on.
    judgements = Judgements(clusters, np.r_[codes[301], codes[500:]], codes[300:301])
    assert measure(ordered, judgements) == (300, 1, 1, 1000)
    assert measure(ordered, Judgements(clusters, codes[301:302], NO_ROWS)) == (300, 0, 0, 1000)
    assert measure(ordered, Judgements(clusters, codes[301:302], NO_ROWS), codes[300:301]) == (300, 1, 0, 1000)
