"""One round with a trained scorer: blocking, features, scorer, resolver and the check for look-alikes."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask
from kgalign.data.progress import log
from kgalign.match.attribution import attribution_table
from kgalign.match.blocking.candidates import Proposal
from kgalign.match.lookalikes.model import Lookalikes
from kgalign.match.matches import Context, Matches
from kgalign.match.resolver import LINK_THRESHOLD
from kgalign.match.resolver.prior import Prior
from kgalign.match.scorer import Scorer
from kgalign.match.stages import Scores, Stages


class Round(NamedTuple):
    matches: Matches
    context: Context
    """The links so far, from which the matches were scored."""
    attributions: pd.DataFrame
    """After a last round, the `attribution_table` of the pairs that it scored."""


def run_round(
    stages: Stages,
    scorer: Scorer,
    prior: Prior,
    lookalikes: Lookalikes,
    before: Matches,
    further: Sequence[Proposal] = (),
    only: Mask | None = None,
    is_last: bool = False,
) -> Round:
    """Decide all links anew. With `only`, just those rows' pairs are scored, and the others keep their scores."""
    context = stages.context(before)
    pairs = stages.block(context, before, further, is_last)
    if only is not None:
        pairs = pairs.where(only[pairs.x] | only[pairs.y])
    comparison = stages.compare(pairs, context)
    inputs = scorer.take_inputs(comparison.features)
    scores = stages.score(scorer, comparison, inputs)
    if only is not None:
        scores = _followed_by(scores, before.where(~only[before.x] & ~only[before.y]))
    matches = stages.resolve(scores, prior, lookalikes, context, before)
    if not is_last:
        return Round(matches, context, pd.DataFrame())
    return Round(matches, context, attribution_table(scorer, comparison, inputs, matches.unchecked[: len(pairs)]))


def log_round(title: str, started: float, matches: Matches) -> None:
    links = np.count_nonzero(matches.probabilities >= LINK_THRESHOLD)
    log.info("%s: %.1f s, %s links", title, time.monotonic() - started, f"{links:,}")


def _followed_by(scores: Scores, kept: Matches) -> Scores:
    pairs = replace(scores.pairs, x=np.r_[scores.pairs.x, kept.x], y=np.r_[scores.pairs.y, kept.y])
    return Scores(pairs, np.r_[scores.logits, kept.logits], np.r_[scores.direct_logits, kept.direct_logits])
