"""Splitting texts into words, and aligning the words of two texts."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kgalign.match.census import Census
from kgalign.match.values.alignment import EQUAL, INITIAL, MISSPELLED, SHORTENED, WordLists
from kgalign.text.cell_reading import normalise_text
from kgalign.text.sounds import consonants
from kgalign.text.words import split_words

WORDS = ["ab", "of", "tech", "craft", "techcraft", "tc", "t", "kraft", "ii", "kx-t9", "é", "서"]
QUANTITIES = ["1", "0.5", "500", "1/2", "½", "٣", "十", "二", "g", "kg"]
PIECES = st.lists(st.sampled_from([*WORDS, *QUANTITIES, *" -+.,/'#&(\n\0"]), max_size=8)
TEXTS = st.text() | PIECES.map("".join) | PIECES.map(" ".join)


def agreements(*texts):
    """Return for each of the first two texts how well the other accounts for each of its words."""
    lists = WordLists([split_words(text) for text in texts], np.ones(len(texts)), Census(), "texts")
    return [side.agreement.tolist() for side in lists.align(np.array([0]), np.array([1]))]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Mark II, 2,50mg KX-T9 (A+)", "mark 2 2.5 mg kxt9 a+"),
        ("U.S.A. &amp; O'Neill", "usa oneill"),
        ("C++ C# C", "c++ c# c"),
        ("lens -2.50 +2.50", "lens -2.5 2.5"),
        ("pages 10-12", "pages 10 12"),
        ('3/4" 1-1/2in ½', "3/4 1 1/2 in 1/2"),
        ("1,250.00 .50 007", "1250 0.5 7"),
        ("3rd third III No.3", "3 3 3 3"),
        ("٤٢ ४२ ４２ 四十二", "42 42 42 42"),
        ("東京 서울 Москва", "東 京 서 울 moskva"),
        (" - ", ""),
    ],
)
def test_numbers_signs_and_codes_keep_their_meaning(text, words):
    assert split_words(text) == words.split()


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("Voll, Anna", "anna VOLL", ([EQUAL] * 2, [EQUAL] * 2)),
        ("A. Voll", "Anna Voll", ([INITIAL, EQUAL], [INITIAL, EQUAL])),
        ("B. Voll", "Anna Voll", ([0, EQUAL], [0, EQUAL])),
        ("NRB", "Northern River Board", ([SHORTENED], [SHORTENED] * 3)),
        ("BNR", "Board of the Northern Rivers", ([SHORTENED], [SHORTENED] * 5)),
        ("NBR", "Northern River Board", ([0], [0] * 3)),
        ("LumoCraft", "Lumo Craft Tools", ([EQUAL], [EQUAL, EQUAL, 0])),
        ("art", "smart", ([0], [0])),
        ("Harbour Rd", "Harbuor Road", ([MISSPELLED, SHORTENED], [MISSPELLED, SHORTENED])),
        ("lens -2", "lens +2", ([EQUAL, 0], [EQUAL, 0])),
        ("bolt 1/2", "bolt 1/4", ([EQUAL, 0], [EQUAL, 0])),
        ("0.5 kg", "500g", ([EQUAL] * 2, [EQUAL] * 2)),
        ("5 m", "5 mm", ([EQUAL, 0], [EQUAL, 0])),
        ("AA cell", "AAA cell", ([0, EQUAL], [0, EQUAL])),
        ("KX-T900", "KX-T901", ([0], [0])),
        ("gate ٣", "gate 3", ([EQUAL] * 2, [EQUAL] * 2)),
        ("gate ٣", "gate 4", ([EQUAL, 0], [EQUAL, 0])),
    ],
)
def test_words_are_aligned_as_a_person_would(left, right, expected):
    assert agreements(left, right) == [pytest.approx(side) for side in expected]


def test_two_frequent_words_are_no_misspellings_of_each_other():
    assert agreements("marta", "maria") == [pytest.approx([MISSPELLED])] * 2
    assert agreements(*["marta", "maria"] * 3) == [[0], [0]]


def test_a_single_text_may_end_in_a_number():
    assert agreements("", "level 3") == [[], [0, 0]]


@settings(max_examples=200)
@given(TEXTS, TEXTS)
@example("", "")
def test_any_two_texts_align_the_same_both_ways_and_each_fully_with_itself(left, right):
    assert agreements(left, right, "other") == agreements(right, left, "other")[::-1]
    assert agreements(left, left) == [[EQUAL] * len(split_words(left))] * 2


def test_a_transliteration_sounds_like_its_source():
    names = ["Hammersmith", "", "ハマースミス", "Hamburg"]
    source, empty, transliterated, other = consonants([*map(normalise_text, names)])
    assert source == transliterated != other
    assert empty == ""
