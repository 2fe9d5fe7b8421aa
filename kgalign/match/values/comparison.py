"""Comparing the values that pairs of entities have in two corresponding fields."""

import numpy as np
import pandas as pd

from kgalign.compute.pair_products import PairCache
from kgalign.data.arrays import Reals, group_maxima, group_ranks, range_pairs
from kgalign.data.dataset import Rows
from kgalign.match.values.descriptions import Descriptions, Field


class FieldComparison:
    """It compares the `left` field of each pair's first entity with the `right` field of its second.

    An outcome under 1 is the similarity of the two closest values. For an equal value it is 1 plus that value's
    surprisal, which is the term-frequency adjustment of record linkage.
    """

    def __init__(self, descriptions: Descriptions, left: Field, right: Field) -> None:
        self._values = descriptions.values
        self._left_entities, self._left_values = descriptions.column(left)
        self._right_entities, self._right_values = descriptions.column(right)
        self._left_counts = np.bincount(self._left_entities, minlength=len(descriptions.entities))
        self._right_counts = np.bincount(self._right_entities, minlength=len(descriptions.entities))
        left_shares = pd.Series(self._left_values).value_counts() / np.count_nonzero(self._left_counts)
        right_shares = pd.Series(self._right_values).value_counts() / np.count_nonzero(self._right_counts)
        self._surprisal = -np.log(left_shares * right_shares).dropna() / 2
        self._cache = PairCache(self._best_outcomes)

    def holders(self) -> tuple[Rows, Rows]:
        """Return the entities that have the left field, and those that have the right one."""
        return np.flatnonzero(self._left_counts), np.flatnonzero(self._right_counts)

    def comparable(self, x: Rows, y: Rows) -> Rows:
        """Return the positions of the pairs that have both fields."""
        return np.flatnonzero((self._left_counts[x] > 0) & (self._right_counts[y] > 0))

    def outcomes(self, x: Rows, y: Rows, remember: bool = True) -> Reals:
        """Return the outcome of each comparable pair. It pays to `remember` candidates, which return in each round."""
        return self._cache(x, y) if remember else self._best_outcomes(x, y)

    def closest(self, x: Rows, y: Rows) -> tuple[Reals, Rows, Rows]:
        """Return the outcome of each comparable pair, and the left and right values that give it."""
        pair, left, right, outcomes = self._all_outcomes(x, y)
        is_best = group_ranks(pair, outcomes) == 0
        return outcomes[is_best], left[is_best], right[is_best]

    def _best_outcomes(self, x: Rows, y: Rows) -> Reals:
        pair, _, _, outcomes = self._all_outcomes(x, y)
        return group_maxima(pair, outcomes, len(x))

    def _all_outcomes(self, x: Rows, y: Rows) -> tuple[Rows, Rows, Rows, Reals]:
        """Compare each left value of a pair with each right one. Return the pair's index, both values, the outcome."""
        left_starts = self._left_entities.searchsorted(x)
        right_starts = self._right_entities.searchsorted(y)
        pair, i, j = range_pairs(left_starts, self._left_counts[x], right_starts, self._right_counts[y])
        left, right = self._left_values[i], self._right_values[j]
        outcomes = self._values.similarity(left, right)
        is_equal = left == right
        outcomes[is_equal] += self._surprisal[left[is_equal]].to_numpy().clip(0)
        return pair, left, right, outcomes
