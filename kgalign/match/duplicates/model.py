"""The model of the pairs of one graph: that of Fellegi and Sunter (1969), and then the check for look-alikes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from kgalign.data.arrays import Mask, Reals, even_sample, group_sums
from kgalign.data.dataset import Rows
from kgalign.match.duplicates.comparison import MISSING, Outcomes
from kgalign.match.duplicates.evidence import ComparisonVector
from kgalign.match.duplicates.names import NameComparison
from kgalign.match.lookalikes.model import MAX_LOG_ODDS, Lookalikes
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import MAX_PREDICTED_CONFIDENCE

# Two entities that the search left apart, and that match one partner, are more often look-alikes than duplicates.
CONTRADICTION_FACTOR = 3


@dataclass(frozen=True)
class PairModel:
    vector: ComparisonVector
    rate: float
    """The mean number of duplicates that an entity has."""
    m: list[Reals]
    """For each comparison, the probability of each level between duplicates."""
    lookalikes: Lookalikes | None = None

    @classmethod
    def assumed(cls, vector: ComparisonVector) -> Self:
        """Return the model before any pair is seen. It has no check."""
        rate = vector.entities.parameters.duplicates.initial_rate
        return cls(vector, rate, [own.assumed_m for own in vector.comparisons])

    @classmethod
    def fit(cls, vector: ComparisonVector, pairs: Pairs, represented: float) -> Self:
        """Fit the model by expectation-maximisation to pairs that each stand for `represented` pairs.

        They must include the duplicates. Any pair that is not among them is taken for two things.
        """
        entities = vector.entities
        parameters = entities.parameters.duplicates.lookalikes
        outcomes = vector.outcomes(pairs.x, pairs.y)
        model = cls.assumed(vector)._iterated(outcomes, np.full(len(pairs), represented))

        known = entities.resolver.known
        probabilities = model._probabilities(outcomes).clip(max=MAX_PREDICTED_CONFIDENCE)
        probabilities[entities.resolver.rejects(pairs.x, pairs.y)] = 0
        is_known = (known[pairs.x] == known[pairs.y]) | model.have_equal_keys(pairs.x, pairs.y)
        rows = np.flatnonzero(probabilities > parameters.min_probability)
        probable = pairs.where(rows)
        observations = vector.observe(probable)
        sample = even_sample(len(rows), parameters.max_pairs)
        sampled = {aspect: own.where(sample) for aspect, own in observations.items()}
        lookalikes = Lookalikes.fit(
            probable.where(sample), sampled, probabilities[rows[sample]], is_known[rows[sample]], parameters
        )
        passing = np.ones(len(pairs))
        passing[rows] = expit(lookalikes.log_odds(probable, observations, parameters))
        model = replace(model, lookalikes=lookalikes)
        return model._iterated(outcomes, represented * np.maximum(passing, is_known))

    @property
    def prior_log_odds(self) -> float:
        return float(np.log(self.rate / self.vector.entities.graph_sizes[0]))

    def match_weights(self, x: Rows, y: Rows) -> Reals:
        """Return log(m / u), or NaN where there is nothing to compare, shape (pairs, comparisons)."""
        return self._match_weights(self.vector.outcomes(x, y))

    def checks(self, x: Rows, y: Rows) -> Reals:
        """Return each pair's log-odds of being duplicates rather than look-alikes."""
        if self.lookalikes is None:
            return np.full(len(x), MAX_LOG_ODDS, np.float32)
        entities = self.vector.entities
        pairs = Pairs(x, y, entities.graphs)
        log_odds = self.lookalikes.log_odds(
            pairs, self.vector.observe(pairs), entities.parameters.duplicates.lookalikes
        )
        return np.where(self.have_equal_keys(x, y), MAX_LOG_ODDS, log_odds)

    def contradictions(self, x: Rows, y: Rows) -> Reals:
        """Return the log-odds that speak against each pair. Names that are merely unlike each other say nothing."""
        outcomes = self.vector.outcomes(x, y)
        weights = np.fmin(self._match_weights(outcomes), 0)
        for column, own in enumerate(self.vector.comparisons):
            if isinstance(own, NameComparison):
                weights[:, column] = np.where(own.tell_apart(outcomes[column].levels), -MAX_LOG_ODDS, 0)
        return np.asarray(CONTRADICTION_FACTOR * weights.sum(1))

    def have_equal_keys(self, x: Rows, y: Rows) -> Mask:
        """Return whether each pair shares a value of a key that the user has stated."""
        constraints = self.vector.entities.constraints
        return constraints.share_key(x, y) if constraints else np.zeros(len(x), bool)

    def _match_weights(self, outcomes: list[Outcomes]) -> Reals:
        columns = [
            np.where(levels == MISSING, np.nan, own.weight * np.log(m[levels] / u))
            for own, (levels, u), m in zip(self.vector.comparisons, outcomes, self.m, strict=True)
        ]
        return np.column_stack(columns).astype(np.float32)

    def _probabilities(self, outcomes: list[Outcomes]) -> Reals:
        return np.asarray(expit(self.prior_log_odds + np.nansum(self._match_weights(outcomes), axis=1)))

    def _iterated(self, outcomes: list[Outcomes], weights: Reals) -> Self:
        model = self
        for _ in range(self.vector.entities.parameters.duplicates.iterations):
            model = model._maximised(outcomes, weights * model._probabilities(outcomes))
        return model

    def _maximised(self, outcomes: list[Outcomes], expected: Reals) -> Self:
        """Return the model under which each pair stands for this `expected` number of pairs of duplicates."""
        entities = self.vector.entities
        parameters = entities.parameters.duplicates
        compared = list(zip(self.vector.comparisons, outcomes, strict=True))
        for own, (levels, _) in compared:
            expected = expected * own.counted_shares(levels, expected)
        all_m = []
        for own, (levels, _) in compared:
            is_compared = levels != MISSING
            counts = group_sums(levels[is_compared], expected[is_compared], len(own.assumed_m))
            counts += parameters.assumed_pairs * own.assumed_m
            all_m.append((1 - own.assumed_share) * counts / counts.sum() + own.assumed_share * own.assumed_m)
        rate = 2 * (expected.sum() + parameters.min_expected_pairs) / len(entities)
        return replace(self, rate=float(rate), m=all_m)
