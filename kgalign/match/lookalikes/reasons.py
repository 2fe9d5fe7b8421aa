"""Why pairs may be look-alikes. A run keeps this for `explain`."""

import numpy as np
import pandas as pd

from kgalign.match.matcher import FittedMatcher
from kgalign.match.resolver import LINK_THRESHOLD

MIN_EXPLAINED_LOOKALIKE = 0.03  # An explanation mentions a look-alike that is this probable.
MIN_LISTED_DIFFERENCE = 0.5  # A less certain difference is listed only if the pair has no other.


def lookalike_table(fitted: FittedMatcher) -> pd.DataFrame:
    """Return `x`, `y`, `probability` and `reason` for the pairs that may be look-alikes."""
    matches = fitted.result.matches
    matches = matches.where(1 - matches.checks >= MIN_EXPLAINED_LOOKALIKE)
    observations = fitted.prepared.stages.check(fitted.result.context).observe(matches.pairs)
    reasons = np.full(len(matches.x), "", np.object_)
    for _, rows, table in fitted.matcher.lookalikes.tables(matches.pairs, observations):
        captions = np.array(list(map(str, table.aspects)))
        listed = [
            "they differ in " + ", ".join(captions[row >= min(row.max(), MIN_LISTED_DIFFERENCE)])
            for row in table.differs
        ]
        reasons[rows] = np.where(table.differs.any(1), listed, "there are only their names to compare")
    is_set_aside = (matches.unchecked >= LINK_THRESHOLD) & (matches.probabilities < LINK_THRESHOLD)
    columns = {
        "x": matches.x,
        "y": matches.y,
        "probability": (1 - matches.checks).astype(float).round(4),
        "set aside": is_set_aside,
    }
    return pd.DataFrame(columns | {"reason": pd.Series(reasons, dtype="str")})
