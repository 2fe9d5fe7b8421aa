"""Values as what they stand for, however they are spelled: dates, numbers, or else words."""

import datetime
import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from anyascii import anyascii
from babel import Locale

MAX_CHARACTERS = 200  # Only this much of a name or value is read.
MISSING = ("", "n a", "na", "nan", "null", "none", "unknown")
MONTH_LANGUAGES = ("en", "fr", "de", "es", "it", "pt", "nl", "sv", "pl", "ru", "el", "tr")
MAX_DATE_CHARACTERS = 40
_TIME = re.compile(r"(?<=\d)(?:[T ]\d\d?:\d\d.*|Z|[+-]\d\d:\d\d)$")
_DATE_FILLERS = ("de", "of", "st", "nd", "rd", "th", "er", "g", "r")
# The decimal mark is the point or the comma, and the other one may separate thousands.
_NUMBERS = {
    mark: re.compile(rf"[+-]?(?:\d{{1,3}}(?:[{others}'\s]\d{{3}})+|\d+)(?:[{mark}]\d+)?(?:[eE][+-]?\d\d?)?")
    for mark, others in ((".", ","), (",", "."))
}


class Literal(NamedTuple):
    text: str
    """The normalised words, or 19690505 for a date, or 1234.5 for a number."""
    number: float = np.nan
    day: float = np.nan
    """A date's ordinal."""


class ColumnFormat(NamedTuple):
    """How the values of one attribute are spelled."""

    decimal_mark: str = "."
    day_first: bool = True
    is_counter: bool = False


class _DateParts(NamedTuple):
    year: int
    first: int
    second: int
    """This is 0 where the date has no day."""
    month_first: bool
    """Whether the date itself shows that `first` is the month."""


def normalise_text(text: str) -> str:
    """Return the text as lower-case Latin words and numbers, with one space between them."""
    return " ".join(re.findall(r"[a-z]+|\d+", anyascii(text[:MAX_CHARACTERS]).lower()))


def read_column(cells: list[str], known: ColumnFormat | None = None) -> tuple[list[Literal], ColumnFormat]:
    """Return one attribute's values, and the format in which they were read.

    Unless the format is `known`, the other values decide what 1,234 or 03/04/2020 is. A tie goes to British English.
    """
    cells = [unicodedata.normalize("NFKC", cell[:MAX_CHARACTERS]).strip() for cell in cells]
    dates = [_date_parts(cell) for cell in cells]
    found = known or ColumnFormat(_decimal_mark(cells), _is_day_first(dates))
    literals = [
        _number(cell, found.decimal_mark) or _date(parts, found.day_first) or _words(cell)
        for cell, parts in zip(cells, dates, strict=True)
    ]
    return literals, found


def read_values(
    values: pd.DataFrame, known: Mapping[int, ColumnFormat] | None = None
) -> tuple[pd.DataFrame, dict[int, ColumnFormat]]:
    """Read a table of `entity`, `field` and `value`. Return it with the columns of Literal, and each field's format.

    Missing values, repeats and counters are left out. The formats of some fields may be `known`.
    """
    tables = [values[:0].assign(text="", number=0.0, day=0.0)]
    formats = dict(known or {})
    for field, own in values.groupby("field"):
        if field not in formats and is_counter(own["value"].tolist()):
            formats[field] = ColumnFormat(is_counter=True)
        if field in formats and formats[field].is_counter:
            continue
        rows, cells = pd.factorize(own["value"])
        literals, formats[field] = read_column(cells.tolist(), formats.get(field))
        tables.append(own.join(pd.DataFrame(literals).take(rows).set_axis(own.index)))
    table = pd.concat(tables)
    return table[table["text"] != ""].drop_duplicates(["entity", "field", "text"]), formats


def is_counter(cells: list[str]) -> bool:
    """Return whether the values count the entities off, as 1, 2, 3 or P10, P20, P30 do. Any graph could have those."""
    matches = [re.fullmatch(r"(\D*)(\d{1,15})(\D*)", cell) for cell in cells]
    numbered = [match for match in matches if match]
    affixes = {match.group(1, 3) for match in numbered}
    if len(numbered) < max(3, len(cells)) or len(affixes) > 1:
        return False
    numbers = np.sort([int(match[2]) for match in numbered])
    steps = np.diff(numbers)
    are_years = numbers[0] > 1500 and numbers[-1] < 2100
    is_regular = 2 * (steps == steps.min()).sum() > len(steps)
    return bool(steps.all() and is_regular and not are_years)


def _decimal_mark(cells: list[str]) -> str:
    return max(_NUMBERS, key=lambda mark: sum(bool(_NUMBERS[mark].fullmatch(cell)) for cell in cells))


def _is_day_first(dates: list[_DateParts | None]) -> bool:
    unclear = [parts for parts in dates if parts and not parts.month_first]
    return sum(parts.first > 12 for parts in unclear) >= sum(parts.second > 12 for parts in unclear)


def _words(cell: str) -> Literal:
    text = normalise_text(cell)
    return Literal("" if text in MISSING else text)


def _number(cell: str, decimal_mark: str) -> Literal | None:
    if not _NUMBERS[decimal_mark].fullmatch(cell):
        return None
    digits = re.sub(r"[.,'\s]", lambda found: "." if found[0] == decimal_mark else "", cell)
    text = f"{Decimal(digits):f}"
    return Literal(text.rstrip("0").rstrip(".") if "." in text else text, float(digits))


def _date_parts(cell: str) -> _DateParts | None:
    if len(cell) > MAX_DATE_CHARACTERS or not re.search(r"\d{4}", cell):
        return None
    bare = re.sub("[年月日년월일]", " ", _TIME.sub("", cell))
    words = [word for word in normalise_text(bare).split() if word not in _DATE_FILLERS]
    months = [_months().get(word) for word in words if not word.isdigit()]
    years = [int(word) for word in words if word.isdigit() and len(word) == 4]
    others = [int(word) for word in words if word.isdigit() and len(word) <= 2]
    if len(years) != 1 or len(months) > 1 or None in months:
        return None
    if len(words) not in (2, 3) or len(words) != 1 + len(months) + len(others):
        return None
    first, second, *_ = [*filter(None, months), *others, 0]
    return _DateParts(years[0], first, second, month_first=bool(months) or len(words[0]) == 4 or len(words) == 2)


def _date(parts: _DateParts | None, day_first: bool) -> Literal | None:
    if parts is None:
        return None
    month, day = parts.first, parts.second
    if day_first and not parts.month_first:
        month, day = day, month
    try:
        ordinal = datetime.date(parts.year, month, day or 15).toordinal()
    except ValueError:
        return None
    return Literal(f"{parts.year:04}{month:02}" + (f"{day:02}" if day else ""), day=ordinal)


@cache
def _months() -> dict[str, int]:
    """Return the number of each month by its names. Where two languages disagree, the earlier one holds."""
    return {
        normalise_text(name): number
        for language in reversed(MONTH_LANGUAGES)
        for form in Locale(language).months.values()
        for width in ("abbreviated", "wide")
        for number, name in form[width].items()
    }
