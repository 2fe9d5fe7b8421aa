"""Cells as text: typed values as a file would hold them, and text that a spreadsheet must leave as it is."""

import pandas as pd

FORMULA = r"[=+\-@]"
NEGATIVE_NUMBER = r"-[0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]+)?"  # It begins like a formula, and is none.
# A spreadsheet would turn these into a number, a date or a truth value, and save them in another spelling.
RETYPED = (
    r"(?i:0\d+$|\d{12,}$|(?:[\d.,(]+[.,:/%e )\-]|\.)[\d.,:/%e+ )\-]*$|true$|false$"
    r"|\d*[ \-]?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ \-]?\d+$)"
)


def as_text(value: object) -> str:
    """Return a typed value as a text file would spell it. A date is in ISO's form, and None is empty."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if hasattr(value, "isoformat"):
        return str(value.isoformat())
    return str(value)


def guarded(cells: pd.Series, start: str = FORMULA) -> pd.Series:
    """Put an apostrophe before each cell that begins with the pattern `start`, so that a spreadsheet keeps it as text.

    A cell that has apostrophes there already gets one more, so that `unguarded` gives every cell back exactly.
    """
    return cells.mask(cells.str.match(f"'*{start}"), "'" + cells)


def unguarded(cells: pd.Series, start: str = FORMULA) -> pd.Series:
    """Take off the apostrophes that `guarded` added."""
    is_guarded = cells.str.match(f"'+{start}")
    return cells.mask(is_guarded, cells.str[1:]) if is_guarded.any() else cells
