"""Comparing the values that pairs of entities have in two corresponding fields."""

from functools import cached_property
from typing import Literal

import numpy as np

from kgalign.compute.pair_products import PairCache
from kgalign.data.arrays import Mask, Reals, decode_pairs, group_maxima, group_ranks, pair_codes, range_pairs
from kgalign.data.dataset import NO_PAIRS, Rows
from kgalign.match.values.categories import compare_categories
from kgalign.match.values.columns import Column
from kgalign.match.values.descriptions import Descriptions
from kgalign.match.values.differences import Corpus, TextComparison, TextDifference
from kgalign.match.values.own_values import Field
from kgalign.match.values.similarity import MAX_SIMILARITY
from kgalign.text.column_formats import Kind

FieldKind = Literal[Kind, "category", "description"]
SURE_KINDS: tuple[Kind, ...] = ("date", "phone", "measure")  # Where one field has such a kind, the other has it too.


class FieldComparison:
    """It compares the `left` field of each pair's first entity with the `right` field of its second.

    An outcome under 1 is the similarity of the two closest values. For an equal value it is 1 plus that value's
    surprisal, which is the term-frequency adjustment of record linkage.
    """

    def __init__(self, descriptions: Descriptions, left: Field, right: Field, clusters: Rows | None = None) -> None:
        self.values = descriptions.values
        self.left = Column(descriptions, left, clusters)
        self.right = self.left if right == left else Column(descriptions, right, clusters)
        self.columns = self.left, self.right
        self.caption = " = ".join(dict.fromkeys([self.left.caption, self.right.caption]))
        self.distinct_share = max(self.left.distinct_share, self.right.distinct_share)
        self.is_confirmed_key = left in descriptions.readings.serial_keys and right in descriptions.readings.serial_keys
        self._parameters = descriptions.entities.parameters.values
        self._synonyms = NO_PAIRS
        self._cache = PairCache(self._best_outcomes)

    @cached_property
    def kind(self) -> FieldKind:
        kinds = self.left.kind, self.right.kind
        for kind in SURE_KINDS:
            if kind in kinds:
                return kind
        if max(self.left.mean_words, self.right.mean_words) > self._parameters.max_aligned_words:
            return "description"
        if self.distinct_share <= self._parameters.max_category_share:
            return "category"
        return "text" if "text" in kinds else "code" if "code" in kinds else "number"

    def use_synonyms(self, synonyms: Rows) -> None:
        """Compare these left and right categories as the same, shape (synonyms, 2)."""
        if not np.array_equal(synonyms, self._synonyms):
            self._synonyms = synonyms
            self._cache = PairCache(self._best_outcomes)

    def comparable(self, x: Rows, y: Rows) -> Rows:
        """Return the positions of the pairs that have both fields."""
        return np.flatnonzero((self.left.counts[x] > 0) & (self.right.counts[y] > 0))

    def outcomes(self, x: Rows, y: Rows, remember: bool = True) -> Reals:
        """Return the outcome of each comparable pair. It pays to `remember` candidates, which return in each round."""
        return self._cache(x, y) if remember else self._best_outcomes(x, y)

    def are_unique(self, outcomes: Reals) -> Mask:
        """Return whether each outcome is that of an equal value which no other entity has."""
        surprisal = np.log(max(self.left.holder_count * self.right.holder_count, 1)) / 2
        return np.asarray(outcomes > MAX_SIMILARITY + surprisal)

    def typical_surprisal(self) -> float:
        """Return the median surprisal among the left entities' values that the right field has too."""
        shared = self.left.values[self.right.uses[self.left.values] > 0]
        return float(np.median(self._surprisal(shared))) if len(shared) else 0

    def closest(self, x: Rows, y: Rows) -> tuple[Reals, Rows, Rows]:
        """Return the outcome of each comparable pair, and the left and right values that give it."""
        pair, left, right, outcomes = self._all_outcomes(x, y)
        is_best = group_ranks(pair, outcomes) == 0
        return outcomes[is_best], left[is_best], right[is_best]

    def text_difference(self, left: Rows, right: Rows) -> TextDifference:
        """Compare pairs of values word by word."""
        codes, positions = np.unique(pair_codes(left, right), return_inverse=True)
        return TextDifference(*self._texts.compare(*decode_pairs(codes))[positions].T)

    def categories(self, left: Rows, right: Rows) -> tuple[Mask, Mask]:
        """Return whether two values are the same category, and whether they are known to be two."""
        return compare_categories(self.columns, self._synonyms, left, right)

    @cached_property
    def _texts(self) -> TextComparison:
        return TextComparison(self.values.word_lists, *(Corpus(own.field.key, own.uses) for own in self.columns))

    def _surprisal(self, values: Rows) -> Reals:
        return np.asarray(-np.log(self.left.probabilities(values) * self.right.probabilities(values)) / 2)

    def _best_outcomes(self, x: Rows, y: Rows) -> Reals:
        pair, _, _, outcomes = self._all_outcomes(x, y)
        return group_maxima(pair, outcomes, len(x))

    def _all_outcomes(self, x: Rows, y: Rows) -> tuple[Rows, Rows, Rows, Reals]:
        """Compare each left value of a pair with each right one. Return the pair's index, both values, the outcome."""
        left_starts = self.left.entities.searchsorted(x)
        right_starts = self.right.entities.searchsorted(y)
        pair, i, j = range_pairs(left_starts, self.left.counts[x], right_starts, self.right.counts[y])
        left, right = self.left.values[i], self.right.values[j]
        outcomes = np.empty(len(pair), np.float32)
        is_equal = left == right
        outcomes[is_equal] = 1 + self._surprisal(left[is_equal]).clip(0)
        if not is_equal.all():
            outcomes[~is_equal] = self._similarity(left[~is_equal], right[~is_equal])
        return pair, left, right, outcomes

    def _similarity(self, left: Rows, right: Rows) -> Reals:
        """Return the similarity of pairs of different values."""
        similarity = self.values.similarity(left, right)
        if "text" in (self.left.kind, self.right.kind) and self.kind != "description":
            difference = self.text_difference(left, right)
            ceilings = np.where(difference.replaced_mark, self._parameters.replaced_mark_similarity, MAX_SIMILARITY)
            similarity = np.minimum(np.maximum(similarity, difference.least_coverage), ceilings)
        if self.kind == "category":
            is_same, is_other = self.categories(left, right)
            similarity = np.select([is_same, is_other], [MAX_SIMILARITY, 0], similarity)
        return similarity
