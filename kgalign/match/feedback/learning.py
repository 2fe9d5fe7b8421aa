"""Correcting a trained matcher by reviewers' decisions.

Reviewed pairs are the hard ones, so they say nothing about how many pairs match or what a match is like. They do say
how probable a match is given its evidence, however the review chose it by that evidence. So they only fit a
correction to the matcher's own probabilities, by logistic regression.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from kgalign.data.arrays import Mask, Reals, even_sample
from kgalign.match.features.decided_words import WordWeights
from kgalign.match.feedback.effects import Effects, effects_on
from kgalign.match.lookalikes.model import Lookalikes
from kgalign.match.matches import Matches
from kgalign.match.resolver import Resolver
from kgalign.match.scorer import Scorer
from kgalign.match.stages import Stages


class Corrected(NamedTuple):
    scorer: Scorer
    lookalikes: Lookalikes
    words: WordWeights
    decisions: int
    """The number of decisions that were learned from."""


def learn_from_decisions(
    stages: Stages, matches: Matches, scorer: Scorer, lookalikes: Lookalikes, is_accepted: Mask, is_rejected: Mask
) -> Corrected:
    """Correct the models that gave these matches, some of which are decided."""
    parameters = stages.parameters.feedback
    is_decided = is_accepted | is_rejected
    if not is_decided.any():
        return Corrected(scorer, lookalikes, WordWeights(), 0)

    # The undecided pairs hold on to their probabilities a little, so that a few decisions cannot move them all.
    undecided = np.flatnonzero(~is_decided & (matches.unchecked > stages.parameters.lookalikes.min_probability))
    anchors = undecided[even_sample(len(undecided), parameters.max_pairs)]
    rows = np.r_[np.flatnonzero(is_decided), anchors]
    effects = effects_on(matches.where(rows), is_decided[rows], stages, matches)
    anchor_weight = min(parameters.anchor_weight, parameters.max_anchor_total / max(len(anchors), 1))
    weights = np.where(is_decided[rows], 1, anchor_weight)
    targets = np.where(is_decided[rows], is_accepted[rows], effects.probabilities)

    # A reviewer who only rejects, or only accepts, has picked out errors. That says nothing about pairs at large.
    balance = 2 * np.sqrt(is_accepted.sum() * is_rejected.sum()) / is_decided.sum()
    effects = effects._replace(by_feature=balance * effects.by_feature)
    of_features, of_words, of_aspects = _most_probable_corrections(effects, targets, weights)

    changes = dict(zip(effects.features, balance * effects.to_weights @ of_features, strict=True))
    linear = scorer.linear + np.array([changes[name] for name in scorer.features], np.float32)
    corrections = list(zip(effects.aspects, parameters.aspect_spread * of_aspects, strict=True))
    return Corrected(
        scorer.model_copy(update={"linear": linear}),
        Lookalikes(mixtures=lookalikes.mixtures, corrections=corrections),
        WordWeights(weights=dict(zip(effects.words, parameters.word_spread * of_words, strict=True))),
        int(is_decided.sum()),
    )


def decided(matches: Matches, unreviewed: Resolver, reviewed: Resolver) -> tuple[Mask, Mask]:
    """Return whether the review has accepted each of the matches, and whether it has rejected it."""
    x, y = matches.x, matches.y
    is_accepted = (reviewed.known[x] == reviewed.known[y]) & (unreviewed.known[x] != unreviewed.known[y])
    return is_accepted, reviewed.rejects(x, y)


def _most_probable_corrections(effects: Effects, targets: Reals, weights: Reals) -> list[Reals]:
    """Return the corrections of the features, of the words and of the aspects."""
    on_resolver = effects.on_resolver

    def loss_and_gradient(corrections: Reals) -> tuple[float, Reals]:
        resolver_logits = effects.resolver_logits + on_resolver @ corrections[: on_resolver.shape[1]]
        check_logits = effects.check_logits + effects.by_aspect @ corrections[on_resolver.shape[1] :]
        log_match = log_expit(resolver_logits) + log_expit(check_logits)
        non_match = -np.expm1(log_match)
        loss = -weights @ (targets * log_match + (1 - targets) * np.log(non_match))
        errors = weights * (np.exp(log_match) - targets) / non_match
        gradient = np.r_[
            (errors * expit(-resolver_logits)) @ on_resolver, (errors * expit(-check_logits)) @ effects.by_aspect
        ]
        return float(loss + corrections @ corrections / 2), gradient + corrections

    start = np.zeros(on_resolver.shape[1] + len(effects.aspects))
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x
    return np.split(found, [len(effects.features), on_resolver.shape[1]])
