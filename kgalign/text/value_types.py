"""The types of values. Values are stored as text, and each attribute of a graph has one type beside them."""

import datetime
from collections.abc import Iterable
from decimal import Decimal
from numbers import Integral, Real

import pandas as pd

from kgalign.text import dates, missing
from kgalign.text.cell_reading import cleaned

TEXT = "text"
INTEGER = "integer"
FLOAT = "float"
BOOLEAN = "boolean"
DATE = "date"
DATETIME = "datetime"

MAX_LIST_ITEMS = 16  # A longer list of floats is an embedding, and no value to compare.
DATE_SAMPLE_SIZE = 20

_WHOLE = r"-?(0|[1-9][0-9]{0,17})"
_DAY = r"[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_SPELLINGS = {
    INTEGER: _WHOLE,
    FLOAT: rf"{_WHOLE}([.,][0-9]+)?([eE][+-]?[0-9]+)?|-?[1-9][0-9]{{0,2}}((,[0-9]{{3}})+\.|(\.[0-9]{{3}})+,)[0-9]+",
    BOOLEAN: r"(?i:true|false)",
    DATE: _DAY,
    DATETIME: rf"{_DAY}[T ][0-9]{{2}}:[0-9]{{2}}[0-9:.Z+\-]*",
}


def type_of(value: object) -> str:
    """Return the type of a value that came typed from a workbook, a Parquet or JSON file, or Neo4j."""
    if isinstance(value, bool):
        return BOOLEAN
    if isinstance(value, Integral):
        return INTEGER
    if isinstance(value, Real | Decimal):
        return FLOAT
    if isinstance(value, datetime.datetime):
        return DATETIME
    return DATE if isinstance(value, datetime.date) else TEXT


def common_type(types: Iterable[str]) -> str:
    """Return the narrowest type that holds values of all these types."""
    found = set(types)
    if len(found) == 1:
        return found.pop()
    if found == {INTEGER, FLOAT}:
        return FLOAT
    if found == {DATE, DATETIME}:
        return DATETIME
    return TEXT


def type_of_texts(values: pd.Series) -> str:
    """Return the type that an attribute's values spell. A number with a leading zero or plus is a code, so text."""
    rest = values.drop_duplicates()
    rest = rest[~rest.str.lower().isin(missing.IN_TYPED_COLUMN)]
    found = []
    for name, pattern in _SPELLINGS.items():
        fits = rest.str.fullmatch(pattern)
        if fits.any():
            found.append(name)
            rest = rest[~fits]
    if rest.empty:
        return common_type(found)
    # A sample rules most text out before the slow reading of all.
    are_dates = any(_are_full_dates(rest.head(DATE_SAMPLE_SIZE))) and all(_are_full_dates(rest))
    return common_type([*found, DATE]) if are_dates else TEXT


def _are_full_dates(cells: pd.Series) -> list[bool]:
    """Say of each cell whether it is a date with a four-digit year, a month and a day, in any spelling."""
    parts = [dates.date_parts(cleaned(cell)) for cell in cells.tolist()]
    with_full_year = [own if own and not own.is_year_short else None for own in parts]
    found = [own and dates.read_date(own) for own in with_full_year]
    return [bool(date and date.day) for date in found]
