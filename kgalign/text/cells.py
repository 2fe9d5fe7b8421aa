"""Cells as text: typed values as a file would hold them, and text that a spreadsheet must leave as it is."""

import pandas as pd

FORMULA = r"[=+\-@]"
NEGATIVE_NUMBER = r"-[0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]+)?"  # begins like a formula, and is none
# What a spreadsheet would turn into a number, a date or a truth value, and save in another spelling.
RETYPED = (
    r"(?i:0\d+$|\d{12,}$|(?:[\d.,(]+[.,:/%e )\-]|\.)[\d.,:/%e+ )\-]*$|true$|false$"
    r"|\d*[ \-]?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ \-]?\d+$)"
)


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else value.isoformat() if hasattr(value, "isoformat") else str(value)


def guarded(cells: pd.Series, start: str = FORMULA) -> pd.Series:
    """With an apostrophe before each cell that begins like this. One that has some there already gets one more."""
    return cells.mask(cells.str.match(f"'*{start}"), "'" + cells)


def unguarded(cells: pd.Series, start: str = FORMULA) -> pd.Series:
    marked = cells.str.match(f"'+{start}")
    return cells.mask(marked, cells.str[1:]) if marked.any() else cells
