"""What the probability that a candidate is true rests on: its place among the others, and whether an answer is missing.

Runs store the names of the features, so these stay as they are, and so do the scales that their weights rely on.
"""

import numpy as np

from kgalign.complete.queries import query_roles
from kgalign.complete.shortlist import Shortlist, Shortlister
from kgalign.complete.truth import CEILING, CERTAIN
from kgalign.data.arrays import Reals, group_sums
from kgalign.match.scorer import BIAS, Features

EXCLUSIVENESS_EXPONENT = 6  # With this, a role has a ceiling only if nearly all its holders have a single answer.
# With these, the odds are about the probability of being the missing answer, times the probability that one is missing.
INITIAL_WEIGHTS = {
    BIAS: 0.0,
    "log share": 1.0,
    "log of the rest": -0.3,
    "odds": 0.5,
    "best rule": 0.0,
    "best rule, no answer": 0.0,
    "answers anywhere": 0.0,
    "fans": 0.0,
    "asked back": 0.0,
    "no answer": 0.0,
    "expected": 0.5,
    "expected by traits": 0.25,
    "answered elsewhere": 0.5,
    "complete": -1.0,
    "answers": 0.5,
    "usual answers": 0.0,
    "root stated elsewhere": 2.0,
    "root stated here": 2.0,
    "plainly elsewhere": 1.0,
    "plainly here": 1.0,
    "sure paths": 1.0,
    "best rule of 2": 0.5,
    "best rule of 3": 0.5,
    "best trait": 0.0,
    "ruled out": -2.0,
    "ruled out by traits": -1.0,
    "another answer elsewhere": -2.0,
    "log chance": 0.0,
    "unstated": 0.0,
}


def truth_features(shortlister: Shortlister, shortlist: Shortlist, logits: Reals) -> Features:
    """Return the features of the listed candidates, given the reranker's `logits` against an unlisted answer."""
    assert shortlister.paths is not None
    rows = shortlist.rows
    entities, roles = shortlist.queries[:, 0].numpy(), query_roles(shortlist.queries).numpy()
    odds = np.exp(logits)
    totals = 1 + group_sums(rows, odds, len(entities))[rows]
    is_unanswered = shortlist.features["answers"] == 0
    is_answered_elsewhere = is_unanswered & (shortlist.features["answers anywhere"] > 0)
    graph = shortlister.paths.graph
    by_traits, _ = shortlister.paths.traits.role_shares(graph.nodes[entities], graph.roles[roles])
    by_roles = shortlister.counts.role_fit(entities, roles)
    best_rule = np.maximum(shortlist.features["best rule of 2"], shortlist.features["best rule of 3"]) ** 2
    shares = odds / totals
    rule_strengths = -np.log1p(-best_rule.clip(max=0.98))
    parameters = shortlister.parameters.truth
    # That feature sums the cubes of the rules' confidences.
    is_copy = np.expm1(shortlist.features["surely elsewhere"]) >= parameters.min_certain_rule**3
    exclusiveness = shortlister.counts.functionality[roles][rows] ** EXCLUSIVENESS_EXPONENT * ~is_copy
    features = shortlist.features | {
        "log share": np.log(shares).clip(-12),
        "log of the rest": np.log1p(-shares.clip(max=0.999)),
        "odds": logits.clip(-10, 10) / 2,
        "best rule": rule_strengths,
        "best rule, no answer": rule_strengths * is_unanswered,
        "no answer": 1.0 * is_unanswered,
        "expected": is_unanswered * np.log(by_roles + 0.01)[rows],
        "expected by traits": is_unanswered * np.log(np.maximum(by_traits, by_roles) + 0.01)[rows],
        "answered elsewhere": 1.0 * is_answered_elsewhere,
        "another answer elsewhere": is_answered_elsewhere * exclusiveness,
        "complete": np.log1p(shortlister.counts.odds_of_completeness(entities, roles))[rows],
    }

    has_sure_rule = np.maximum(best_rule, np.expm1(features["stated here"])) >= parameters.min_certain_rule
    is_first_answer = is_unanswered & has_sure_rule & (shares >= parameters.min_certain_share)
    # Where a role allows one answer alone, a candidate is no more probable than its share.
    return {name: features[name] for name in INITIAL_WEIGHTS} | {
        CEILING: shares**exclusiveness,
        CERTAIN: 1.0 * (is_copy | is_first_answer),
    }


def floors(shortlister: Shortlister, shortlist: Shortlist) -> Reals:
    """Return the least probability of each candidate, which is 0 unless sure rules of one step predict it.

    Where such a rule always came with further evidence, nothing has taught the scorer to trust it alone. So the two
    count equally. The floor is lower where the role's one answer is taken, or an edge or a trait speaks against.
    """
    features = shortlist.features
    confidences = np.cbrt(np.expm1(features["surely here"])).clip(max=1)
    is_sure = confidences >= shortlister.parameters.truth.min_floor_rule
    possibility = np.exp(-features["ruled out"] - features["ruled out by traits"])
    functionality = shortlister.counts.functionality[query_roles(shortlist.queries).numpy()][shortlist.rows]
    room = 1 - functionality**EXCLUSIVENESS_EXPONENT * (features["answers"] > 0)
    return np.asarray(confidences / 2 * room * possibility * is_sure)
