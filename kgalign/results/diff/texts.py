"""Putting many short texts together at once."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MAX_QUOTED_LENGTH = 60


def joined(texts: pd.Series, separator: str) -> pd.Series:
    """Join the texts that have the same label in the index, in their order. The result is sorted by label."""
    texts = texts.sort_index(kind="stable")
    starts = np.flatnonzero(~texts.index.duplicated())
    cells = pa.array(texts.tolist(), pa.large_string())
    lists = pa.LargeListArray.from_arrays(np.append(starts, len(texts)), cells)
    return pd.Series(pc.binary_join(lists, pa.scalar(separator, pa.large_string())), texts.index[starts], "str")


def quoted(texts: pd.Series) -> pd.Series:
    """Return each text in quotes, and cut short if it is long. An empty or missing one is called nothing."""
    short = texts.where(texts.str.len() <= MAX_QUOTED_LENGTH, texts.str[: MAX_QUOTED_LENGTH - 1] + "…")
    return ("'" + short + "'").where(texts.fillna("") != "", "nothing")
