"""Columns of ids: finding them among others, and undoing what pandas and spreadsheets do to them."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import compute

from kgalign.data.errors import InputError

# A float holds a whole number exactly only below 9.007e15. A longer id may have been rounded to another's.
WHOLE_FLOAT = r"^(-?(?:\d{1,15}|[1-8]\d{15}))\.0$"


def among(cells: pd.Series, others: pd.Series) -> pd.Series:
    """Say which cells are in `others`, as `isin` does, without converting those to Python's strings."""
    found = compute.is_in(pa.array(cells.astype("str")), pa.array(others.astype("str")))
    return pd.Series(found.to_numpy(zero_copy_only=False), cells.index)


def without_point_zero(cells: pd.Series) -> pd.Series:
    """Turn 2.0 into 2. pandas writes ids in that way once a gap in their column has made floats of them."""
    return cells.str.replace(WHOLE_FLOAT, r"\1", regex=True)


def mended_ids(cells: pd.Series, known_ids: pd.Series, missing: Collection[str]) -> pd.Series:
    """Return cells that refer to `known_ids`, with 2 for 2.0, and "" for any of the lower-case `missing` marks.

    A cell that is a known id stays as it is, whatever it looks like.
    """
    whole = without_point_zero(cells)
    is_missing = whole.str.lower().isin(missing)
    if not (is_missing | (whole != cells)).any():
        return cells
    mended = whole.mask(is_missing & ~among(whole, known_ids), "")
    return cells.where(among(cells, known_ids), mended)


def check_ids(path: Path, ids: pd.Series, what: str) -> None:
    """Refuse an id that a tab-separated file could not hold."""
    is_broken = ids.str.contains(r"[\t\n\r]")
    if is_broken.any():
        raise InputError(path, is_broken.idxmax(), f"the {what} holds a tab or a line break")
