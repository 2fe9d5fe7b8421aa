"""Why pairs may be look-alikes. A run keeps this for `explain`."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, Reals
from kgalign.match.lookalikes.aspects import Observations
from kgalign.match.lookalikes.model import Lookalikes
from kgalign.match.pairs import Pairs

MIN_EXPLAINED_LOOKALIKE = 0.03  # An explanation mentions a look-alike that is this probable.
MIN_LISTED_DIFFERENCE = 0.5  # A less certain difference is listed only if the pair has no other.


def reasons_table(
    lookalikes: Lookalikes, pairs: Pairs, observations: Observations, checks: Reals, is_set_aside: Mask
) -> pd.DataFrame:
    """Return `x`, `y`, `probability`, `set aside` and `reason` for pairs that pass the check with these `checks`."""
    columns = {
        "x": pairs.x,
        "y": pairs.y,
        "probability": (1 - checks).astype(float).round(4),
        "set aside": is_set_aside,
    }
    return pd.DataFrame(columns | {"reason": pd.Series(reasons(lookalikes, pairs, observations), dtype="str")})


def reasons(lookalikes: Lookalikes, pairs: Pairs, observations: Observations) -> np.ndarray:
    """Return for each pair a phrase that says why it may be look-alikes."""
    phrases = np.full(len(pairs), "", np.object_)
    for _, rows, table in lookalikes.tables(pairs, observations):
        captions = np.array(list(map(str, table.aspects)))
        listed = [
            "they differ in " + ", ".join(captions[row >= min(row.max(), MIN_LISTED_DIFFERENCE)])
            for row in table.differs
        ]
        phrases[rows] = np.where(table.differs.any(1), listed, "there are only their names to compare")
    return phrases
