"""Values as what they stand for, however they are spelled: dates, numbers, or else words."""

import datetime
import re
import unicodedata
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from anyascii import anyascii
from babel import Locale

MAX_CHARACTERS = 200
MISSING = ("", "n a", "na", "nan", "null", "none", "unknown")
MONTHS_IN = ("en", "fr", "de", "es", "it", "pt", "nl", "sv", "pl", "ru", "el", "tr")
LONGEST_DATE = 40  # characters
_TIME = re.compile(r"(?<=\d)(?:[T ]\d\d?:\d\d.*|Z|[+-]\d\d:\d\d)$")
_FILLERS = ("de", "of", "st", "nd", "rd", "th", "er", "g", "r")
# The point and the comma as the decimal mark, each with its marks for thousands.
_NUMBERS = {
    mark: re.compile(rf"[+-]?(?:\d{{1,3}}(?:[{others}'\s]\d{{3}})+|\d+)(?:[{mark}]\d+)?(?:[eE][+-]?\d\d?)?")
    for mark, others in ((".", ","), (",", "."))
}


class Literal(NamedTuple):
    text: str  # plain words; 19690505 for a date, and 1234.5 for a number
    number: float = np.nan
    day: float = np.nan


def plain(text: str) -> str:
    """Lower-case Latin words and numbers, with one space between them."""
    return " ".join(re.findall(r"[a-z]+|\d+", anyascii(text[:MAX_CHARACTERS]).lower()))


def read_column(cells: list[str]) -> list[Literal]:
    """One attribute's values. The others decide what 1,234 or 03/04/2020 is, and else it is British English."""
    cells = [unicodedata.normalize("NFKC", cell[:MAX_CHARACTERS]).strip() for cell in cells]
    mark = max(_NUMBERS, key=lambda mark: sum(bool(_NUMBERS[mark].fullmatch(cell)) for cell in cells))
    dates = [_date_parts(cell) for cell in cells]
    unclear = [parts for parts in dates if parts and not parts[3]]
    day_first = sum(first > 12 for _, first, *_ in unclear) >= sum(second > 12 for _, _, second, _ in unclear)
    return [
        _number(cell, mark) or (_date(*parts, day_first) if parts else None) or _words(cell)
        for cell, parts in zip(cells, dates, strict=True)
    ]


def is_numbering(cells: list[str]) -> bool:
    """Whether the values count the entities off, as 1, 2, 3 or P10, P20, P30 do. Any two graphs could share those."""
    found = [re.fullmatch(r"(\D*)(\d{1,15})(\D*)", cell) for cell in cells]
    parts = [match for match in found if match]
    if len(parts) < max(3, len(cells)) or len({match.group(1, 3) for match in parts}) > 1:
        return False
    numbers = np.sort([int(match[2]) for match in parts])
    steps, years = np.diff(numbers), numbers[0] > 1500 and numbers[-1] < 2100
    return bool(steps.all() and not years and 2 * (steps == steps.min()).sum() > len(steps))


def _words(cell: str) -> Literal:
    text = plain(cell)
    return Literal("" if text in MISSING else text)


def _number(cell: str, mark: str) -> Literal | None:
    if not _NUMBERS[mark].fullmatch(cell):
        return None
    digits = re.sub(r"[.,'\s]", lambda found: "." if found[0] == mark else "", cell)
    text = f"{Decimal(digits):f}"
    return Literal(text.rstrip("0").rstrip(".") if "." in text else text, float(digits))


def _date_parts(cell: str) -> tuple[int, int, int, bool] | None:
    """The year, two more numbers of which the last may be 0, and whether the month is surely the first of those."""
    if len(cell) > LONGEST_DATE or not re.search(r"\d{4}", cell):
        return None
    words = [word for word in plain(re.sub("[年月日년월일]", " ", _TIME.sub("", cell))).split() if word not in _FILLERS]
    months = [_months().get(word) for word in words if not word.isdigit()]
    years, rest = ([int(word) for word in words if word.isdigit() and len(word) in sizes] for sizes in ((4,), (1, 2)))
    if len(years) != 1 or len(words) not in (2, 3) or len(words) != 1 + len(months) + len(rest) or len(months) > 1:
        return None
    numbers = [*filter(None, months), *rest, 0]
    known = bool(months) or len(words[0]) == 4 or len(words) == 2
    return (years[0], numbers[0], numbers[1], known) if None not in months else None


def _date(year: int, first: int, second: int, month_first: bool, day_first: bool) -> Literal | None:
    month, day = (first, second) if month_first or not day_first else (second, first)
    try:
        return Literal(
            f"{year:04}{month:02}{day:02}"[: 8 if day else 6], day=datetime.date(year, month, day or 15).toordinal()
        )
    except ValueError:
        return None


@cache
def _months() -> dict[str, int]:
    forms = (form for name in reversed(MONTHS_IN) for form in Locale(name).months.values())
    return {plain(text): n for form in forms for width in ("abbreviated", "wide") for n, text in form[width].items()}


def read_values(attributes: pd.DataFrame) -> pd.DataFrame:
    """`attributes` (entity, field, value), with `Literal`'s columns for the value, less rows that say nothing."""
    tables = [attributes[:0].assign(text="", number=0.0, day=0.0)]
    for _, own in attributes.groupby("field"):
        if not is_numbering(own["value"].tolist()):
            rows, cells = pd.factorize(own["value"])
            tables.append(own.join(pd.DataFrame(read_column(cells.tolist())).take(rows).set_axis(own.index)))
    table = pd.concat(tables)
    return table[table["text"] != ""].drop_duplicates(["entity", "field", "text"])
