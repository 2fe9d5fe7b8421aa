"""Aligning the words of two texts, as a person does who looks for what one says and the other does not."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.dtypes import StringDType
from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq

from kgalign.data.arrays import (
    Mask,
    Reals,
    decode_pairs,
    expand_ranges,
    group_sums,
    pair_codes,
    range_pairs,
    sparse_matrix,
    values_at,
)
from kgalign.data.dataset import Rows
from kgalign.match.census import Census
from kgalign.text.ngrams import digests
from kgalign.text.word_classes import COLOURS, METRIC_UNITS, MINOR_WORDS, quantity
from kgalign.text.words import is_code, is_mark

# A word's agreement says how fully the other text accounts for it. These scales are part of the features' meaning.
EQUAL = 1.0
MISSPELLED = 0.9
SHORTENED = 0.8
INITIAL = 0.6

MIN_TYPO_LENGTH = 4
MIN_TYPO_SIMILARITY = 0.66
MAX_TYPO_USES = 2  # Two words that both occur more often than this are two words, however alike they are.
MAX_CONTRACTION_LENGTH = 4
MIN_PREFIX_LENGTH = 2
MIN_JOINED_LENGTH = 3
NO_SLOT = 0
COLOUR = 1
FIRST_UNIT = 2  # The slot of a number with a unit is this plus the number of the unit's word.


class AlignedWords(NamedTuple):
    """The words of one side of some pairs of texts. Each row is a word."""

    pair: Rows
    word: Rows
    slot: Rows
    """Two words with one slot are answers to one question. It is COLOUR, the unit after a number, or NO_SLOT."""
    agreement: Reals
    """From 0 for a word that the other text lacks, to EQUAL."""


class _Side(NamedTuple):
    texts: Rows
    """The text of each pair."""
    first: Rows
    """Each pair's first row of `words`."""
    entry: Rows
    """Each row's place among the words of all texts."""
    words: AlignedWords

    def unexplained(self) -> Rows:
        return np.flatnonzero(self.words.agreement == 0)


class _Spelling(NamedTuple):
    """Each text as one string, to which each of its words gives some characters."""

    strings: np.ndarray
    starts: Rows
    lengths: Rows
    agreement: float
    """What a word gets that another text spells in this way."""


class WordLists:
    """Some texts as lists of words, which the census knows by `name`. Each text stands for `uses` entities."""

    def __init__(self, texts: Sequence[Sequence[str]], uses: Rows, census: Census, name: str) -> None:
        self.census = census
        self._counts = np.array(list(map(len, texts)), np.int64)
        self._starts = np.cumsum(self._counts) - self._counts
        self._owners = np.arange(len(texts)).repeat(self._counts)
        self._entries, distinct = pd.factorize(np.array(list(chain.from_iterable(texts)), np.object_))
        self.words: np.ndarray = distinct
        """The distinct words, which the other arrays number."""
        self.digests = digests(distinct)
        self.matrix = sparse_matrix(self._owners, self._entries, 1, (len(texts), len(distinct))).sign()
        """1 where a text has a word, shape (texts, words)."""
        self.is_code = np.array(list(map(is_code, distinct)), bool)
        self.is_mark = np.array(list(map(is_mark, distinct)), bool)

        self._strings = distinct.astype(StringDType())
        self._lengths = np.strings.str_len(self._strings)
        self.is_alphabetic = np.strings.isalpha(self._strings)
        self._first_letters = np.array([ord(word[0]) for word in distinct], np.int32)
        self._last_letters = np.array([ord(word[-1]) for word in distinct], np.int32)
        self.uses = self.count(f"words of {name}", uses)
        """The number of entities that have each word."""

        has_unit = (self.is_mark & ~self.is_alphabetic)[self._entries] & np.roll(self.is_alphabetic[self._entries], -1)
        has_unit &= self._owners == np.roll(self._owners, -1)
        has_unit[-1:] = False
        self._slots = np.where(has_unit, np.roll(self._entries, -1) + FIRST_UNIT, NO_SLOT)
        self._slots[np.isin(self._strings, COLOURS)[self._entries]] = COLOUR

        self._quantities = self._number_quantities(np.flatnonzero(has_unit))
        self._is_unit = np.isin(self._strings, list(METRIC_UNITS))
        self.is_minor = np.isin(self._strings, MINOR_WORDS)

        lengths = self._lengths[self._entries]
        major_initials = [[word[0] for word in text if word not in MINOR_WORDS] for text in texts]
        is_major = 1 - self.is_minor[self._entries].astype(np.int64)
        self._spellings = [
            self._spelling(texts, lengths, EQUAL),
            self._spelling([[word[0] for word in text] for text in texts], np.ones_like(lengths), SHORTENED),
            self._spelling(major_initials, is_major, SHORTENED),
        ]

    def count(self, name: str, uses: Reals | Rows) -> Reals:
        """Return how often each word occurs, if each text does so `uses` times. The census keeps that as `name`."""
        return self.census.counts(name, self.digests, uses @ self.matrix)

    def listed(self, texts: Rows) -> tuple[Rows, np.ndarray]:
        """List the words of some texts in order. Return the position of each word's text among them, and the words."""
        position, entry = expand_ranges(self._starts[texts], self._counts[texts])
        return position, self.words[self._entries[entry]]

    def align(self, left: Rows, right: Rows) -> tuple[AlignedWords, AlignedWords]:
        """Say for each word of each pair of texts how well the other text accounts for it. Order does not matter."""
        sides = self._side(left, right), self._side(right, left)
        self._explain_quantities(*sides)
        for spelling in self._spellings:
            self._explain_runs(*sides, spelling)
            self._explain_runs(*sides[::-1], spelling)
        self._explain_variants(*sides)
        return sides[0].words, sides[1].words

    def _number_quantities(self, entries: Rows) -> Rows:
        """Number the metric quantities that begin at these entries from 1. Return that or 0 for each entry."""
        amounts, units = self.words[self._entries[entries]], self.words[self._entries[entries + 1]]
        texts = np.array(list(map(quantity, amounts, units)), np.object_)
        numbers = np.zeros(len(self._entries), np.int64)
        numbers[entries] = numbers[entries + 1] = (pd.factorize(texts)[0] + 1) * (texts != "")
        return numbers

    def _explain_quantities(self, left: _Side, right: _Side) -> None:
        """Explain a number and its unit where the other text gives the same quantity, as 0.5 kg for 500 g."""
        codes = [pair_codes(side.words.pair, self._quantities[side.entry]) for side in (left, right)]
        for side, own, other in zip((left, right), codes, codes[::-1], strict=True):
            rows = np.flatnonzero(self._quantities[side.entry])
            side.words.agreement[rows[np.isin(own[rows], other)]] = EQUAL

    def _spelling(self, parts: Sequence[Sequence[str]], lengths: Rows, agreement: float) -> _Spelling:
        offsets = np.cumsum(lengths) - lengths
        starts = offsets - offsets[self._starts[self._owners]]
        return _Spelling(np.array(list(map("".join, parts)), StringDType()), starts, lengths, agreement)

    def _side(self, texts: Rows, others: Rows) -> _Side:
        counts = self._counts[texts]
        pair, entry = expand_ranges(self._starts[texts], counts)
        word = self._entries[entry]
        agreement = EQUAL * values_at(self.matrix, others[pair], word)
        return _Side(texts, np.cumsum(counts) - counts, entry, AlignedWords(pair, word, self._slots[entry], agreement))

    def _explain_runs(self, own: _Side, other: _Side, spelling: _Spelling) -> None:
        """Explain each word that spells a run of the other text's words: TechCraft for Tech Craft, or an acronym."""
        rows = own.unexplained()
        words = own.words.word[rows]
        if spelling.agreement == EQUAL:
            rows = rows[(self._lengths[words] >= MIN_JOINED_LENGTH) & ~self.is_mark[words]]
        else:
            rows = rows[(self._lengths[words] > 1) & self.is_alphabetic[words]]
        pair, words = own.words.pair[rows], own.words.word[rows]
        start = np.strings.find(spelling.strings[other.texts[pair]], self._strings[words])
        rows, pair, length, start = (part[start >= 0] for part in (rows, pair, self._lengths[words], start))

        hit, other_rows = expand_ranges(other.first[pair], self._counts[other.texts[pair]])
        starts, lengths = spelling.starts[other.entry[other_rows]], spelling.lengths[other.entry[other_rows]]
        is_inside = (starts >= start[hit]) & (starts + lengths <= (start + length)[hit])
        is_whole = group_sums(hit, lengths * is_inside, len(rows)) == length
        own.words.agreement[rows[is_whole]] = spelling.agreement
        np.maximum.at(other.words.agreement, other_rows[is_inside & is_whole[hit]], spelling.agreement)

    def _explain_variants(self, left: _Side, right: _Side) -> None:
        """Explain the remaining words that are a misspelling, an abbreviation or the initial of one another."""
        left_rows, right_rows = (self._alphabetic(side) for side in (left, right))
        left_counts = np.bincount(left.words.pair[left_rows], minlength=len(left.texts))
        right_counts = np.bincount(right.words.pair[right_rows], minlength=len(left.texts))
        _, i, j = range_pairs(
            np.cumsum(left_counts) - left_counts, left_counts, np.cumsum(right_counts) - right_counts, right_counts
        )
        i, j = left_rows[i], right_rows[j]
        a, b = left.words.word[i], right.words.word[j]
        may_agree = (self._first_letters[a] == self._first_letters[b]) | (
            self._last_letters[a] == self._last_letters[b]
        )
        may_agree &= ~(self._is_unit[a] & self._is_unit[b])
        codes, positions = np.unique(pair_codes(a[may_agree], b[may_agree]), return_inverse=True)
        agreement = self._agreement(*decode_pairs(codes))[positions]
        np.maximum.at(left.words.agreement, i[may_agree], agreement)
        np.maximum.at(right.words.agreement, j[may_agree], agreement)

    def _alphabetic(self, side: _Side) -> Rows:
        rows = side.unexplained()
        return rows[self.is_alphabetic[side.words.word[rows]]]

    def _agreement(self, a: Rows, b: Rows) -> Reals:
        """Return the agreement of pairs of different words."""
        a_is_shorter = self._lengths[a] <= self._lengths[b]
        short, long = np.where(a_is_shorter, a, b), np.where(a_is_shorter, b, a)
        length = self._lengths[short]
        texts = self.words[short], self.words[long]

        is_typo: Mask = process.cpdist(*texts, scorer=OSA.normalized_similarity) >= MIN_TYPO_SIMILARITY
        is_typo &= (self._lengths[long] >= MIN_TYPO_LENGTH) & (np.minimum(self.uses[a], self.uses[b]) <= MAX_TYPO_USES)
        is_prefix = np.strings.startswith(self._strings[long], self._strings[short])
        is_contraction = (process.cpdist(*texts, scorer=LCSseq.similarity) == length) & (
            length <= MAX_CONTRACTION_LENGTH
        )
        is_contraction &= self._first_letters[a] == self._first_letters[b]
        # One more letter makes another short word, as with AA and AAA.
        saves_letters = self._lengths[long] > length + 1
        is_prefix &= saves_letters
        is_contraction &= saves_letters
        cases = [is_typo, (is_prefix | is_contraction) & (length >= MIN_PREFIX_LENGTH), is_prefix]
        return np.select(cases, [MISSPELLED, SHORTENED, INITIAL]).astype(np.float32)
