"""Choosing the pairs whose decisions would be most informative, by greedy Bayesian experimental design (Cohn, 1996).

A pair is worth asking about if its answer is in doubt, and if it is like many other doubtful pairs. Once it is chosen,
the pairs that are like it are worth less.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from kgalign.data.arrays import Reals
from kgalign.data.dataset import Rows
from kgalign.match.feedback.effects import Effects, effects_on
from kgalign.match.matches import Matches
from kgalign.match.stages import Stages


def most_informative(stages: Stages, matches: Matches) -> pd.DataFrame:
    """Return `x` and `y` of the pairs to review, best first. Each is the first choice of one of its entities."""
    parameters = stages.parameters.feedback
    unchecked = matches.unchecked
    # A look-alike stands for its whole class, even if the check is sure of it.
    assumed = unchecked * matches.checks.clip(min=parameters.min_assumed_check)
    doubts = assumed * (1 - assumed)
    rows = np.argsort(-doubts, kind="stable")[: parameters.max_pairs]
    rows = rows[doubts[rows] > parameters.min_doubt]
    if not len(rows):
        return pd.DataFrame({"x": rows, "y": rows})

    effects = effects_on(matches.where(rows), np.zeros(len(rows), bool), stages, matches)
    is_first_choice = (matches.pairs.query_maxima(unchecked) == unchecked).any(0)
    gradients = _gradients(effects, parameters.min_assumed_check)
    chosen = _greedy_design(gradients, doubts[rows], np.flatnonzero(is_first_choice[rows]), parameters.max_cases)
    return pd.DataFrame({"x": matches.x[rows[chosen]], "y": matches.y[rows[chosen]]})


def _gradients(effects: Effects, min_check: float) -> Reals:
    """Return how each correction moves each pair's log-odds, shape (pairs, corrections)."""
    resolved = expit(effects.resolver_logits)[:, None]
    passing = expit(effects.check_logits).clip(min=min_check)[:, None]
    by_part = np.hstack([(1 - resolved) * effects.on_resolver, (1 - passing) * effects.by_aspect])
    return np.asarray(by_part / (1 - resolved * passing), np.float32)


def _greedy_design(gradients: Reals, doubts: Reals, candidates: Rows, count: int) -> Rows:
    """Choose, one at a time, the candidate whose answer most reduces the variance of all pairs' predictions."""
    information = (gradients.T * doubts) @ gradients
    own, own_doubts = gradients[candidates], doubts[candidates]
    # These are the candidates' gradients times the corrections' covariance, and that times the information.
    covariances = own.copy()
    reach = covariances @ information
    is_open = np.ones(len(candidates), bool)
    chosen = []
    for _ in range(min(count, len(candidates))):
        precisions = own_doubts / (1 + own_doubts * np.einsum("ij,ij->i", covariances, own))
        best = np.where(is_open, precisions * np.einsum("ij,ij->i", reach, covariances), -1).argmax()
        shares = (precisions[best] * own @ covariances[best])[:, None]
        reach -= shares * reach[best]
        covariances -= shares * covariances[best]
        is_open[best] = False
        chosen.append(best)
    return candidates[np.array(chosen, np.int64)]
