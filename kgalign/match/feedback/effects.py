"""The corrections that decisions can make to a trained matcher, and their effect on each pair.

A pair's probability is the resolver's times the check's. A correction adds to the log-odds of one of the two: for each
unit of a feature, for a word that one name lacks, or for an aspect that differs. Each is scaled to have a standard
normal prior.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from kgalign.data.arrays import Mask, Reals
from kgalign.match.features.decided_words import DecidedWords
from kgalign.match.lookalikes.aspects import Aspect
from kgalign.match.lookalikes.model import correctable
from kgalign.match.lookalikes.table import Table
from kgalign.match.matches import Matches
from kgalign.match.scorer import BIAS
from kgalign.match.stages import Stages

MIN_PROBABILITY = 1e-6


class Effects(NamedTuple):
    """The matrices have a row for each pair, and a column for each correction."""

    resolver_logits: Reals
    check_logits: Reals
    by_feature: Reals
    by_word: Reals
    by_aspect: Reals
    features: list[str]
    to_weights: Reals
    """It turns the features' corrections into changes of the scorer's weights, shape (features, features)."""
    words: list[str]
    aspects: list[Aspect]

    @property
    def probabilities(self) -> Reals:
        return np.asarray(expit(self.resolver_logits) * expit(self.check_logits))

    @property
    def on_resolver(self) -> Reals:
        return np.hstack([self.by_feature, self.by_word])


def effects_on(matches: Matches, is_decided: Mask, stages: Stages, links: Matches) -> Effects:
    """Return the effects on some `matches`, whose features follow from the `links` so far."""
    parameters = stages.parameters.feedback
    pairs = matches.pairs
    context = stages.context(links)
    attention = matches.probabilities * (1 - matches.probabilities) + is_decided + MIN_PROBABILITY

    features = stages.compare(pairs, context).features
    names = list(features)
    inputs = np.column_stack(list(features.values())).astype(np.float64)
    to_weights = _standardising(inputs, attention, names.index(BIAS), stages)

    by_word = np.zeros((len(pairs), 0))
    words = []
    for evidence in stages.evidence:
        if isinstance(evidence, DecidedWords):
            lacking = evidence.words.lacking(pairs.x, pairs.y)
            relevance = lacking.T @ attention
            columns = np.argsort(-relevance, kind="stable")[: min(parameters.max_words, np.count_nonzero(relevance))]
            by_word = parameters.word_spread * lacking[:, columns].toarray()
            words = evidence.words.names.lists.words[columns].tolist()

    observations = stages.check(context).observe(pairs)
    is_relevant = is_decided if is_decided.any() else ~is_decided
    aspects = [aspect for aspect, own in observations.items() if own.differs[is_relevant].any()]
    differs = Table.of(observations, aspects, np.arange(len(pairs))).differs
    return Effects(
        resolver_logits=_logits(matches.unchecked),
        check_logits=correctable(_logits(matches.checks), differs, stages.parameters.lookalikes),
        by_feature=inputs @ to_weights,
        by_word=by_word,
        by_aspect=parameters.aspect_spread * differs,
        features=names,
        to_weights=to_weights,
        words=words,
        aspects=aspects,
    )


def _standardising(inputs: Reals, weights: Reals, bias: int, stages: Stages) -> Reals:
    """Return the matrix that centres each feature among the doubtful pairs, and scales it by its spread there."""
    parameters = stages.parameters.feedback
    means = np.average(inputs, axis=0, weights=weights)
    deviations = np.sqrt(np.average((inputs - means) ** 2, axis=0, weights=weights))
    scales = parameters.feature_spread / np.maximum(deviations, parameters.min_feature_deviation)
    matrix = np.diag(scales)
    matrix[bias] = -means * scales
    matrix[bias, bias] = parameters.bias_spread
    return matrix


def _logits(probabilities: Reals) -> Reals:
    return np.asarray(logit(probabilities.astype(np.float64).clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)))
