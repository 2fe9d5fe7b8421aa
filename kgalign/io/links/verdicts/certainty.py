"""Which rows of a links file say, for certain, that two entities are the same."""

from pathlib import Path

import numpy as np
import pandas as pd

from kgalign.io.links.verdicts.columns import VerdictColumns
from kgalign.io.links.verdicts.wording import NO, NOT_EXACT, UNSTATED, YES

MIN_KNOWN_CONFIDENCE = 0.9  # From this confidence on, another tool's link counts as known.
UNSCORED = "without a score"


def doubts(path: Path, columns: VerdictColumns, min_confidence: float | None, scores_optional: bool) -> pd.DataFrame:
    """Return each row's `reason` not to be a known link, or "", and whether a lower threshold `could_admit` it.

    With `min_confidence`, every row counts that has that confidence and that nobody rejected. With `scores_optional`,
    a row that has no score is a plain statement, even among rows that have one.
    """
    verdict = columns.verdicts()
    is_decided = verdict.isin([YES, NO, NOT_EXACT])
    confidence = pd.Series(np.nan, verdict.index) if is_decided.all() else columns.confidences(path)
    needs_no_score = scores_optional or confidence.isna().all()
    is_stated = (verdict == UNSTATED) & confidence.isna() & needs_no_score
    if min_confidence is None:
        threshold = MIN_KNOWN_CONFIDENCE
        goes_by_score = verdict == UNSTATED
    else:
        threshold = min_confidence
        goes_by_score = ~is_decided
    reason = verdict.mask(goes_by_score, f"with a confidence under {threshold}")
    reason = reason.mask(goes_by_score & confidence.isna(), UNSCORED)
    is_known = (verdict == YES) | is_stated | (goes_by_score & (confidence.fillna(0) >= threshold))
    could_admit = ~is_known & ~is_decided & confidence.notna()
    return pd.DataFrame({"reason": reason.mask(is_known, ""), "could_admit": could_admit})
