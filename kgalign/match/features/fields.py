"""Evidence from the fields in which two entities agree or differ, by the model of Fellegi and Sunter (1969).

A comparison level counts by how much more often it is seen between linked entities (m) than between any two (u).
"""

from functools import partial

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import Reals, group_sums, nonzeros
from kgalign.data.dataset import Rows
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.features.values import Parts, Values
from kgalign.match.lookalikes.aspects import Observations
from kgalign.match.lookalikes.fields import field_observations
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.match.values.categories import learn_synonyms
from kgalign.match.values.comparison import FieldComparison
from kgalign.match.values.correspondence import corresponding_fields
from kgalign.match.values.own_values import Field
from kgalign.match.values.shown import heaviest_values
from kgalign.store.state import State

SINGLING_OUT = 1.5  # Beyond this many units, the fields leave little room for an accident.


class FieldPair(State):
    """Two fields of different graphs that correspond."""

    left: Field
    right: Field
    weight: float
    """The factor for their match weights, which is less than 1 where the correspondence is doubtful."""
    synonyms: list[tuple[str, str]]
    """The categories of the left field that the right one calls otherwise, each with that other name."""
    m: np.ndarray
    """The probability of each comparison level between linked entities."""
    u: np.ndarray
    """Its probability between any two entities."""


class FieldModel(State):
    pairs: list[FieldPair]


class Fields(EntityEvidence):
    """The match weights of the corresponding fields, in units of the log-odds that single one entity out."""

    label = "values"
    initial_weights = {
        "fields": 2.3,
        "fields differ": -1,
        "unique values": 1.3,
        "fields without names": 2.1,
        "fields single out": 1.3,
    }
    saved_as = FieldModel
    learned: FieldModel

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return Values.applies_to(entities)

    def __init__(self, entities: Entities, learned: FieldModel | None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned or FieldModel(pairs=[]), others)
        self._parameters = entities.parameters.fields
        self._descriptions = others.require(Values).descriptions
        self._parts = others.require(Parts)
        self._comparisons: dict[tuple[Field, Field], FieldComparison] = {}
        for fields in self.learned.pairs:
            synonyms = self._descriptions.values.find([text for pair in fields.synonyms for text in pair]).reshape(
                -1, 2
            )
            self.comparison(fields.left, fields.right).use_synonyms(synonyms[(synonyms >= 0).all(1)])

    def fit(self, context: Context, round_number: int, rng: np.random.Generator) -> None:
        x, y, probabilities = nonzeros(sp.triu(self._parts.links_to_learn_from(context, round_number)))
        # This is priority sampling, so probable links are taken more often.
        priorities = rng.random(len(x)) / probabilities
        sample = np.sort(np.argsort(priorities)[: self._parameters.max_links])
        x, y, probabilities = x[sample], y[sample], probabilities[sample]
        weights = corresponding_fields(self._descriptions, x, y, probabilities, self._parameters)
        self._comparisons = {fields: self.comparison(*fields) for fields in weights}
        earlier_u = {(pair.left, pair.right): pair.u for pair in self.learned.pairs}

        pairs = []
        for (left, right), weight in weights.items():
            comparison = self._comparisons[left, right]
            if comparison.kind == "description" or all(column.is_redundant for column in comparison.columns):
                weight *= self._parameters.repeating_weight
            synonyms = self._fit_synonyms(comparison, x, y, probabilities)
            u = earlier_u.get((left, right))
            if u is None or synonyms:
                u = self._estimate_u(comparison, rng)
            m = self._estimate_m(comparison, x, y, probabilities)
            pairs.append(FieldPair(left=left, right=right, weight=weight, synonyms=synonyms, m=m, u=u))
        self.learned = FieldModel(pairs=pairs)

    def compute(self, pairs: Pairs, context: Context) -> Features:
        agreement, conflict, unique = np.zeros((3, len(pairs)), np.float32)
        for fields in self.learned.pairs:
            comparison = self.comparison(fields.left, fields.right)
            rows = comparison.comparable(pairs.x, pairs.y)
            outcomes = comparison.outcomes(pairs.x[rows], pairs.y[rows])
            weights = self.match_weights(fields, outcomes)
            agreement[rows] += np.maximum(weights, 0)
            conflict[rows] -= np.minimum(weights, 0)
            is_identifying = comparison.distinct_share > self.entities.parameters.values.min_unique_share
            if is_identifying and comparison.kind in ("phone", "code", "text"):
                unique[rows] += fields.weight * fields.m[-1] * comparison.are_unique(outcomes)
        log_sizes = np.log(self.entities.graph_sizes + 2.0)[pairs.graphs]
        unit = (log_sizes[pairs.x] + log_sizes[pairs.y]) / 2
        balance = (agreement - conflict) / unit
        softened = 2 * np.arcsinh(balance / 2)
        is_nameless = self.entities.is_nameless
        return {
            "fields": softened,
            "fields without names": softened * (is_nameless[pairs.x] | is_nameless[pairs.y]),
            "fields single out": np.clip(balance - SINGLING_OUT, 0, 2),
            "unique values": np.minimum(unique, 2),
            "fields agree": np.log1p(agreement / unit),
            "fields differ": np.log1p(conflict / unit),
        }

    def observe(self, pairs: Pairs, context: Context) -> Observations:
        checked = [own for own in self.learned.pairs if own.weight >= self._parameters.min_checked_weight]
        comparisons = [self.comparison(own.left, own.right) for own in checked]
        return field_observations(comparisons, pairs, self.entities.parameters.lookalikes)

    def compared_values(self, x: Rows, y: Rows) -> pd.DataFrame:
        """Return, for an explanation, the values that weigh most for each pair and most against it."""
        return heaviest_values(x, y, map(partial(self._weigh, x, y), self.learned.pairs))

    def _weigh(self, x: Rows, y: Rows, fields: FieldPair) -> tuple[FieldComparison, Reals]:
        comparison = self.comparison(fields.left, fields.right)
        rows = comparison.comparable(x, y)
        weights = np.zeros(len(x))
        weights[rows] = self.match_weights(fields, comparison.outcomes(x[rows], y[rows]))
        return comparison, weights

    def comparison(self, left: Field, right: Field) -> FieldComparison:
        if (left, right) not in self._comparisons:
            self._comparisons[left, right] = FieldComparison(self._descriptions, left, right)
        return self._comparisons[left, right]

    def _fit_synonyms(self, comparison: FieldComparison, x: Rows, y: Rows, weights: Reals) -> list[tuple[str, str]]:
        """Have a comparison of categories use the synonyms that these links show, and return their texts."""
        rows = comparison.comparable(x, y)
        if comparison.kind != "category" or not len(rows):
            return []
        _, left, right = comparison.closest(x[rows], y[rows])
        synonyms = learn_synonyms(comparison.columns, left, right, weights[rows], self._parameters)
        comparison.use_synonyms(synonyms)
        return [tuple(texts) for texts in comparison.values.texts[synonyms]]

    def _levels(self, outcomes: Reals) -> Rows:
        return np.digitize(outcomes, sorted(self._parameters.levels)[1:])

    def _estimate_m(self, comparison: FieldComparison, x: Rows, y: Rows, probabilities: Reals) -> Reals:
        prior = np.array([m for _, m in sorted(self._parameters.levels.items())])
        rows = comparison.comparable(x, y)
        levels = self._levels(comparison.outcomes(x[rows], y[rows], remember=False))
        counts = group_sums(levels, probabilities[rows], len(prior)) + self._parameters.prior_links * prior
        return np.asarray(counts / counts.sum())

    def _estimate_u(self, comparison: FieldComparison, rng: np.random.Generator) -> Reals:
        size = self._parameters.random_pairs
        left, right = comparison.left.holders, comparison.right.holders
        levels = self._levels(comparison.outcomes(rng.choice(left, size), rng.choice(right, size), remember=False))
        shares = np.bincount(levels, minlength=len(self._parameters.levels)) / size
        # Small graphs have few pairs, and the true ones are among them.
        return np.asarray(np.maximum(shares, max(1 / size, 1 / max(len(left), len(right)))))

    def match_weights(self, fields: FieldPair, outcomes: Reals) -> Reals:
        """Return log(m / u) for each outcome. For an equal value, u is that value's own frequency."""
        by_level = np.log(fields.m / fields.u)[self._levels(outcomes)]
        if_equal = np.maximum(np.log(fields.m[-1]) + outcomes - 1, 0)
        weights = np.where(outcomes >= 1, if_equal, by_level)
        return np.asarray(fields.weight * np.maximum(weights, self._parameters.min_match_weight))
