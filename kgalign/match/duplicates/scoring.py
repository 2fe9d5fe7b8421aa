"""The odds that two sets of entities are one thing, from the pairs between them."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from kgalign.compute.pair_products import PairCache
from kgalign.data.arrays import Mask, Reals, Sparse, group_ranks, group_sums, range_pairs, split_by_size
from kgalign.data.dataset import Rows
from kgalign.match.duplicates.model import PairModel

BLOCK_PAIRS = 2**19  # About this many pairs of members are weighed at once.


class SetScores(NamedTuple):
    """Each row is about two sets of entities."""

    log_odds: Reals
    """The log-odds of one thing against unrelated things."""
    checks: Reals
    """The log-odds of one thing against look-alikes. They are 0 where the others are too low to matter."""
    weights: Reals
    """The match weight of each comparison, shape (rows, comparisons)."""
    x: Rows
    y: Rows
    """The most similar pair across the two sets, of which x is the lower row."""

    @classmethod
    def concatenated(cls, parts: list["SetScores"]) -> "SetScores":
        columns: Any = [np.concatenate(column) for column in zip(*parts, strict=True)]
        return cls(*columns)

    @property
    def probabilities(self) -> Reals:
        return np.asarray(expit(self.log_odds) * expit(self.checks))

    @property
    def strengths(self) -> Reals:
        """The log-odds against both kinds of non-match, which still differ where the probabilities round to 1."""
        return np.asarray(-np.logaddexp(-self.log_odds, -self.checks))

    def where(self, kept: Mask | Rows) -> "SetScores":
        return SetScores(self.log_odds[kept], self.checks[kept], self.weights[kept], self.x[kept], self.y[kept])


class SetScorer:
    """Each field's likelihood ratio is its mean over the pairs between two sets.

    So one member may supply the birthday and another the address, while one odd member of many proves little.
    """

    def __init__(self, model: PairModel) -> None:
        self.model = model
        self._parameters = model.vector.entities.parameters.duplicates
        self.pair_weights = PairCache(model.match_weights, (len(model.m),), keeps_all=True)
        self._pair_checks = PairCache(model.checks, keeps_all=True)
        self._rarity_of_size = model.vector.entities.census.figure("rarity of sizes", self._rarity_of_sizes)

    def _rarity_of_sizes(self) -> Reals:
        """Where nearly every thing has several records, a lone one is an odd record and hardly a look-alike."""
        _, sizes = np.unique(self.model.vector.clusters, return_counts=True)
        max_members, assumed = self._parameters.max_members, self._parameters.assumed_pairs
        at_most = np.bincount(sizes.clip(max=max_members + 1), minlength=max_members + 1).cumsum()
        return np.asarray(-np.log((at_most + assumed) / (len(sizes) + assumed)))

    def pair_log_odds(self, x: Rows, y: Rows) -> Reals:
        """Return the log-odds that two single entities are one thing, before the check."""
        return np.asarray(self.model.prior_log_odds + np.nansum(self.pair_weights(x, y), axis=1))

    def score(self, sets: Sparse, left: Rows, right: Rows) -> SetScores:
        """Score pairs of rows of `sets`, which has 1 for the members of each set, shape (sets, entities)."""
        counts = np.diff(sets.indptr).clip(max=self._parameters.max_members).astype(np.int64)
        blocks = split_by_size(counts[left] * counts[right], BLOCK_PAIRS)
        return SetScores.concatenated([self._score(sets, counts, left[block], right[block]) for block in blocks])

    def _score(self, sets: Sparse, counts: Rows, left: Rows, right: Rows) -> SetScores:
        # Rows are in the order of their contents' hashes, so which members come first owes nothing to the sources.
        owners, i, j = range_pairs(sets.indptr[left], counts[left], sets.indptr[right], counts[right])
        x, y = np.sort([sets.indices[i], sets.indices[j]], axis=0).astype(np.int64)
        pair_weights = self.pair_weights(x, y)
        smaller_sizes = np.minimum(counts[left], counts[right])
        weights = np.column_stack([self._pooled(column, owners, smaller_sizes) for column in pair_weights.T])
        log_sizes = np.log(np.diff(sets.indptr).clip(1))
        prior = self.model.prior_log_odds + self._parameters.size_exponent * (log_sizes[left] + log_sizes[right])
        log_odds = prior + weights.sum(1)

        is_checked = (log_odds > logit(self._parameters.lookalikes.min_probability))[owners]
        checks = self._pooled_checks(self._pair_checks(x[is_checked], y[is_checked]), owners[is_checked], len(left))
        checks += self._rarity_of_size[smaller_sizes] * (group_sums(owners, is_checked, len(left)) > 0)
        is_best = group_ranks(owners, np.nansum(pair_weights, axis=1)) == 0
        return SetScores(log_odds, checks, weights, x[is_best], y[is_best])

    def _pooled(self, weights: Reals, owners: Rows, smaller_sizes: Rows) -> Reals:
        """Return one comparison's match weight for each two sets.

        A difference counts more the more members the smaller set has to show it.
        """
        size = len(smaller_sizes)
        is_compared = ~np.isnan(weights)
        counts = group_sums(owners[is_compared], None, size)
        ratios = group_sums(owners[is_compared], np.exp(weights[is_compared]), size)
        means = np.log(np.divide(ratios, counts, out=np.ones(size), where=counts > 0))
        return np.asarray(
            np.where(means < 0, means * np.minimum(counts, smaller_sizes) ** self._parameters.conflict_exponent, means)
        )

    def _pooled_checks(self, checks: Reals, owners: Rows, size: int) -> Reals:
        """Return the mean log-odds of the check. A pair of look-alikes outweighs a pair with little to compare."""
        parameters = self._parameters
        counts = group_sums(owners, None, size).clip(1)
        has_doubtful_pair = group_sums(owners, checks < parameters.max_check_for, size) > 0
        bounded = checks.clip(-parameters.max_check_against, parameters.max_check_for)
        return np.asarray(group_sums(owners, np.where(has_doubtful_pair[owners], bounded, checks), size) / counts)
