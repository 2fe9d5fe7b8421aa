"""How similar two values are."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kgalign.compute.pair_products import pair_products
from kgalign.data.arrays import Reals, decode_pairs, group_maxima, nonzeros, pair_codes
from kgalign.data.dataset import Rows
from kgalign.data.parameters.matching import ValueParameters
from kgalign.text.ngrams import Tokens, Vocabulary

MAX_SIMILARITY = 0.99  # Only equal values have 1.


class DistinctValues:
    """The distinct values of a table with the columns of `Literal`.

    Their words are weighted by a saved `vocabulary`, or else by their frequency among `entity_count` entities.
    """

    def __init__(
        self,
        literals: pd.DataFrame,
        entity_count: int,
        parameters: ValueParameters,
        vocabulary: Vocabulary | None = None,
    ) -> None:
        self._parameters = parameters
        self.numbering, self.texts = pd.factorize(literals["text"].str.replace(" ", "").to_numpy(object))
        """`numbering` says which value each row of the table holds."""
        # 19690505 is a date once any attribute spells it as one.
        first = literals.groupby(self.numbering)[["text", "number", "day"]].first()
        self._numbers = first["number"].to_numpy()
        self._days = first["day"].to_numpy()

        tokenise = partial(_tokens, affix_length=parameters.affix_length)
        tokens = Tokens.of(map(tokenise, first["text"].tolist(), self._numbers, self._days))
        self.vocabulary = vocabulary or Vocabulary.fit(tokens, np.bincount(self.numbering), entity_count)
        self.vectors = self.vocabulary.vectors(tokens)
        """A unit row of each value's tokens."""
        token_rarity = self.vocabulary.idf(tokens) / np.float32(np.log1p(self.vocabulary.documents))
        value, token, _ = nonzeros(tokens.matrix)
        self.rarity: Reals = group_maxima(value, token_rarity[token], len(first))
        """The rarity of each value's rarest token, which is 1 for a token that one entity has."""

    def similarity(self, left: Rows, right: Rows) -> Reals:
        """Return a number from 0 to 1 for each pair of values: the best that their words, spelling and size suggest."""
        codes, positions = np.unique(pair_codes(left, right), return_inverse=True)
        x, y = decode_pairs(codes)
        has_date = ~np.isnan(self._days[x]) | ~np.isnan(self._days[y])
        partial_date = self._parameters.partial_date_similarity

        by_words = pair_products(self.vectors, x, y)
        by_spelling = process.cpdist(self.texts[x], self.texts[y], scorer=OSA.normalized_similarity)
        by_spelling[has_date] *= partial_date
        by_size = np.where(has_date, self._by_days(x, y), self._by_relative_difference(x, y))
        by_date_parts = np.zeros(len(x))
        by_date_parts[has_date] = list(map(_is_same_date, self.texts[x[has_date]], self.texts[y[has_date]]))

        best = np.fmax.reduce([by_words, by_spelling, by_size, partial_date * by_date_parts])
        return np.asarray(np.where(x == y, 1, best.clip(0, MAX_SIMILARITY))[positions], np.float32)

    def _by_days(self, x: Rows, y: Rows) -> Reals:
        return _interpolated(np.abs(self._days[x] - self._days[y]), self._parameters.date_similarity)

    def _by_relative_difference(self, x: Rows, y: Rows) -> Reals:
        a, b = self._numbers[x], self._numbers[y]
        difference = np.abs(a - b) / np.maximum(np.abs(a), np.abs(b)).clip(1e-300)
        return _interpolated(np.log10(difference + 1e-9), self._parameters.number_similarity)


def _interpolated(values: Reals, points: Mapping[float, float]) -> Reals:
    positions, heights = zip(*sorted(points.items()), strict=True)
    return np.asarray(np.interp(values, positions, heights))


def _is_same_date(a: str, b: str) -> bool:
    """Return whether one date is the other's year or month, or has its day and month swapped."""
    shorter, longer = sorted((a, b), key=len)
    swapped = longer[:4] + longer[6:] + longer[4:6]
    return (len(shorter) >= 4 and longer.startswith(shorter)) or shorter == swapped


def _tokens(text: str, number: float, day: float, affix_length: int) -> list[str]:
    """Return the whole value and its parts: a date's year and month, a decimal's roundings, or words and their ends."""
    whole = f"={text.replace(' ', '')}"
    if not np.isnan(day):
        return [whole, text, text[:4], text[:6]]
    if "." in text:
        return [whole, *(f"{number:.{digits}g}" for digits in (2, 3, 5))]
    words = text.split()
    long_words = [word for word in words if len(word) > affix_length]
    affixes = [affix for word in long_words for affix in (f"{word[:affix_length]}-", f"-{word[-affix_length:]}")]
    return [whole, *words, *affixes]
