"""How similar two values are."""

import math
from collections.abc import Mapping
from functools import cached_property, partial

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kgalign.compute.pair_products import pair_products
from kgalign.data.arrays import Mask, Reals, decode_pairs, group_maxima, nonzeros, pair_codes
from kgalign.data.dataset import Rows
from kgalign.data.parameters.values import ValueParameters
from kgalign.match.census import Census
from kgalign.match.values.alignment import WordLists
from kgalign.match.values.own_values import OwnValues
from kgalign.text.ngrams import Tokens, Vocabulary, digests
from kgalign.text.words import is_code

MAX_SIMILARITY = 0.99  # Only equal values have 1.
DAYS_IN_YEAR = 365.2425


class DistinctValues:
    """The distinct ones among some entities' own values.

    Their words are weighted by a saved `vocabulary`, or else by their frequency among `entity_count` entities.
    """

    def __init__(
        self,
        own: OwnValues,
        entity_count: int,
        parameters: ValueParameters,
        census: Census,
        vocabulary: Vocabulary | None = None,
    ) -> None:
        self._parameters = parameters
        self._census = census
        spellings, words = pd.factorize(own.words)
        numbers, self.texts = pd.factorize(without_spaces(pd.Series(words, dtype="str")).to_numpy(object))
        self.numbering: Rows = numbers[spellings]
        """Which value each of the own values is."""
        self.digests = digests(self.texts)
        first = own.where(np.unique(self.numbering, return_index=True)[1])
        self._words = first.words
        # 19690505 is a date once any attribute spells it as one.
        self._numbers, self._days = self._first_known(own.number), self._first_known(own.day)
        self._is_measure = ~np.isnan(self._numbers) & np.array([" " in text for text in first.text], bool)
        self._is_century_guessed = first.is_century_guessed

        tokenise = partial(value_tokens, affix_length=parameters.affix_length)
        tokens = Tokens.of(map(tokenise, first.text, first.words, self._numbers, self._days))
        self.vocabulary = vocabulary or Vocabulary.fit(tokens, np.bincount(self.numbering), entity_count)
        self.vectors = self.vocabulary.vectors(tokens)
        """A unit row of each value's tokens."""
        token_rarity = self.vocabulary.idf(tokens) / np.float32(np.log1p(self.vocabulary.documents))
        value, token, _ = nonzeros(tokens.matrix)
        self.rarity: Reals = group_maxima(value, token_rarity[token], len(self.texts))
        """The rarity of each value's rarest token, which is 1 for a token that one entity has."""

    def _first_known(self, numbers: Reals) -> Reals:
        """Return for each distinct value the first of its own values' numbers that is not NaN."""
        known = np.flatnonzero(~np.isnan(numbers))
        values, first = np.unique(self.numbering[known], return_index=True)
        found = np.full(len(self.texts), np.nan)
        found[values] = numbers[known[first]]
        return found

    def find(self, texts: list[str]) -> Rows:
        """Return the number of the value that has each of these `texts`, or -1."""
        return np.asarray(pd.Index(self.texts).get_indexer(texts), np.int64)

    @cached_property
    def word_lists(self) -> WordLists:
        texts = [text.split() for text in self._words.tolist()]
        return WordLists(texts, np.bincount(self.numbering), self._census, "values")

    def years_apart(self, x: Rows, y: Rows) -> Reals:
        """Return the difference between the years of each two dates, or NaN."""
        years = np.where(np.isnan(self._days), self._numbers, np.floor((self._days - 0.5) / DAYS_IN_YEAR) + 1)
        return np.asarray(np.abs(years[x] - years[y]))

    def are_same_dates(self, x: Rows, y: Rows) -> Mask:
        """Return whether two dates agree as far as both go, whatever their order of day and month."""
        is_guessed = self._is_century_guessed[x] | self._is_century_guessed[y]
        return np.array(list(map(_is_same_date, self.texts[x], self.texts[y], is_guessed)), bool)

    def similarity(self, left: Rows, right: Rows) -> Reals:
        """Return a number from 0 to 1 for each pair of values: the best that their words, spelling and size suggest."""
        codes, positions = np.unique(pair_codes(left, right), return_inverse=True)
        x, y = decode_pairs(codes)
        has_date = ~np.isnan(self._days[x]) | ~np.isnan(self._days[y])
        partial_date = self._parameters.partial_date_similarity

        by_words = pair_products(self.vectors, x, y)
        by_spelling = process.cpdist(self.texts[x], self.texts[y], scorer=OSA.normalized_similarity)
        by_spelling[has_date] *= partial_date
        # A measure's text is in its base unit, and so is nothing that anyone typed.
        by_spelling[self._is_measure[x] & self._is_measure[y]] = 0
        by_size = np.where(has_date, self._by_days(x, y), self._by_relative_difference(x, y))
        by_date_parts = np.zeros(len(x))
        by_date_parts[has_date] = self.are_same_dates(x[has_date], y[has_date])

        best = np.fmax.reduce([by_words, by_spelling, by_size, partial_date * by_date_parts])
        return np.asarray(np.where(x == y, 1, best.clip(0, MAX_SIMILARITY))[positions], np.float32)

    def _by_days(self, x: Rows, y: Rows) -> Reals:
        return _interpolated(np.abs(self._days[x] - self._days[y]), self._parameters.date_similarity)

    def relative_difference(self, x: Rows, y: Rows) -> Reals:
        """Return the difference of each two numbers as a share of the greater, or NaN."""
        a, b = self._numbers[x], self._numbers[y]
        return np.asarray(np.abs(a - b) / np.maximum(np.abs(a), np.abs(b)).clip(1e-300))

    def _by_relative_difference(self, x: Rows, y: Rows) -> Reals:
        return _interpolated(np.log10(self.relative_difference(x, y) + 1e-9), self._parameters.number_similarity)


def without_spaces(words: pd.Series) -> pd.Series:
    """Return the words without the spaces between them, unless that would make one number of two."""
    return words.str.replace(r"(\d) (\d)", r"\1_\2", regex=True).str.replace(" ", "")


def _interpolated(values: Reals, points: Mapping[float, float]) -> Reals:
    positions, heights = zip(*sorted(points.items()), strict=True)
    return np.asarray(np.interp(values, positions, heights))


def _is_same_date(a: str, b: str, is_century_guessed: bool) -> bool:
    """Return whether one date is the other's year or month, or has its day and month swapped."""
    if is_century_guessed:
        b = a[:2] + b[2:]
    shorter, longer = sorted((a, b), key=len)
    swapped = longer[:4] + longer[6:] + longer[4:6]
    return (len(shorter) >= 4 and longer.startswith(shorter)) or shorter == swapped


def value_tokens(text: str, spaced_words: str, number: float, day: float, affix_length: int) -> list[str]:
    """Return the whole value and its parts: a date's year and month, a decimal's roundings, or words and their ends."""
    whole = f"={text.replace(' ', '')}"
    if not math.isnan(day):
        return [whole, text, text[:4], text[:6]]
    if "." in text:
        return [whole, *(f"{number:.{digits}g}" for digits in (2, 3, 5))]
    words = text.split()
    long_words = [word for word in words if len(word) > affix_length]
    affixes = [affix for word in long_words for affix in (f"{word[:affix_length]}-", f"-{word[-affix_length:]}")]
    codes = [f"={word}" for word in spaced_words.split() if is_code(word)]
    return [whole, *words, *affixes, *codes]
