"""What kind of values a column holds and how it spells them, as its own values show."""

import heapq
import re
import typing
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kgalign.text import dates, measures, numbers, phones
from kgalign.text.placeholders import is_placeholder

Kind = typing.Literal["date", "number", "measure", "phone", "code", "text"]

SAMPLE_SIZE = 500
MAX_NUMERIC_CHARACTERS = 60
YEARS = range(1000, 2101)
YEAR_PUNCTUATION = "().,"  # A citation has (1995).
MIN_YEAR_SHARE = 0.9
MIN_MEDIAN_YEAR = 1600
MIN_KNOWN_UNIT_SHARE = 0.7  # Some of the seats 12A, 12B and 12C look like measures, but not this many.
MAX_UNITS = 20  # The words after the numbers of a column with more of them, such as streets, are not looked up.
MIN_PADDED_SHARE = 0.01  # Numbers are codes if this many have a leading zero.
MIN_CODE_DIGITS = 5  # So are numbers this long, if they have one width and are not round.
MIN_SAME_WIDTH_SHARE = 0.9
MAX_ROUND_SHARE = 0.3
MAX_SHORT_CODE_LETTERS = 3

DIGIT = re.compile(r"[0-9]|[一二三四五六七八九十元]年|〇")
_CODE = re.compile(
    r"(?=\S*[0-9])\S+|(?=.*[0-9])[A-Z0-9-]{1,5}(?: [A-Z0-9-]{1,5})+|[A-Z]{1,3}[+#-]*|[a-z]{2}"
    r"|\S+@\S+|\w+://\S+|(?:[\w-]+\.)+[a-z]{2,}(?:/\S*)?"
)


class ColumnFormat(NamedTuple):
    """How the values of one attribute are spelled. Runs store these fields by position, so new ones go last."""

    decimal_mark: str = "."
    day_first: bool = True
    kind: Kind = "text"
    """This is what most of the distinct values are."""
    year_first: bool = False
    """Whether a two-digit year comes first, as in 73/02/25."""
    latest_year: int = dates.LATEST_YEAR
    """A two-digit year is one of the hundred that end with this one."""
    date_encoding: str = ""
    """If numbers stand for dates, this is one of the COMPACT_ENCODINGS or EPOCHS of `dates`."""
    unit: str = ""
    """Numbers that are written with no unit have this one."""
    phone_region: str = ""
    """This region's trunk prefix is taken off telephone numbers."""
    mixes_currencies: bool = False
    code_length: int = 0
    """If most values are codes of two or of three letters, this is their length."""


def infer_format(cells: Sequence[str]) -> ColumnFormat:
    """Return the format that a column's distinct, cleaned cells suggest. Their order does not matter."""
    sample = [cell for cell in sample_of(cells) if not is_placeholder(cell)]
    numeric = sample_of([cell for cell in cells if len(cell) <= MAX_NUMERIC_CHARACTERS and DIGIT.search(cell)])
    day_first, year_first = dates.date_order([parts for parts in map(dates.date_parts, numeric) if parts])
    found = ColumnFormat(numbers.decimal_mark_of(numeric), day_first, year_first=year_first)

    by_kind: dict[Kind, list[str]] = {kind: [] for kind in typing.get_args(Kind)}
    for cell in sample:
        by_kind[_apparent_kind(cell, found)].append(cell)
    if not _are_measures(by_kind["measure"], len(sample) - len(by_kind["number"]), found.decimal_mark):
        for cell in by_kind.pop("measure"):
            by_kind[_code_or_text(cell)].append(cell)
    encoding = dates.compact_encoding(by_kind["number"])
    bare_kind = "date" if encoding else _kind_of_bare_numbers(by_kind)
    counts: Counter[Kind] = Counter({kind: len(own) for kind, own in by_kind.items() if kind != "number"})
    counts[bare_kind] += len(by_kind["number"])
    kind = counts.most_common(1)[0][0] if sample else "text"

    amounts = [numbers.read_amount(cell, found.decimal_mark, is_accounting=True) for cell in by_kind["number"]]
    currencies = {amount.symbol for amount in amounts if amount} - {"", numbers.PERCENT}
    return found._replace(
        kind=kind,
        date_encoding=encoding if kind == "date" else "",
        phone_region=phones.region_of(by_kind["phone"] + by_kind["number"]) if kind == "phone" else "",
        mixes_currencies=len(currencies) > 1,
        code_length=_code_length(sample),
    )


def sample_of(cells: Sequence[str]) -> list[str]:
    """Return up to SAMPLE_SIZE cells, chosen and ordered by their content alone."""
    return heapq.nsmallest(SAMPLE_SIZE, cells, key=lambda cell: zlib.crc32(cell.encode(errors="replace")))


def _apparent_kind(cell: str, found: ColumnFormat) -> Kind:
    """Return what a cell looks like by itself. Any number with a word after it looks like a measure."""
    if len(cell) > MAX_NUMERIC_CHARACTERS or not DIGIT.search(cell):
        return _code_or_text(cell)
    if cell.strip(YEAR_PUNCTUATION).isdecimal():
        return "number"
    is_phone = phones.looks_like_phone(cell)
    is_international = is_phone and cell.startswith("+") and "." not in cell
    if not is_international and numbers.read_amount(cell, found.decimal_mark, is_accounting=True):
        return "number"
    parts = dates.date_parts(cell)
    if parts and dates.read_date(parts, found.day_first, found.year_first, found.latest_year):
        return "date"
    if is_phone:
        return "phone"
    return "measure" if measures.split_measure(cell, found.decimal_mark) else _code_or_text(cell)


def _code_or_text(cell: str) -> Kind:
    return "code" if cell.isascii() and _CODE.fullmatch(cell) else "text"


def _are_measures(cells: list[str], non_number_count: int, decimal_mark: str) -> bool:
    """Return whether these numbers with a word after them are most of a column's non-numbers, and have known units."""
    if 2 * len(cells) <= non_number_count:
        return False
    split = [measures.split_measure(cell, decimal_mark) for cell in cells]
    units = Counter(measure.unit for measure in split if measure)
    is_known = measures.has_known_symbol if len(units) > MAX_UNITS else measures.conversion_of
    return sum(count for unit, count in units.items() if is_known(unit)) >= MIN_KNOWN_UNIT_SHARE * len(cells)


def _kind_of_bare_numbers(by_kind: dict[Kind, list[str]]) -> Kind:
    """Return what a column's numbers are: years, codes, more of its measures or telephone numbers, or just numbers."""
    cells = by_kind["number"]
    bare = [cell.strip(YEAR_PUNCTUATION).removesuffix(".0") for cell in cells]
    whole = [digits for digits in bare if digits.isdecimal()]
    years = sorted(int(digits) for digits in whole if len(digits) == len("YYYY") and int(digits) in YEARS)
    if years and len(years) >= MIN_YEAR_SHARE * len(cells) and years[len(years) // 2] >= MIN_MEDIAN_YEAR:
        return "date"
    long_count = sum(len(digits) >= phones.MIN_DIGITS for digits in whole)
    if 10 * len(by_kind["phone"]) > len(cells) and 2 * long_count > len(cells):
        return "phone"
    if 10 * len(by_kind.get("measure", [])) > len(cells):
        return "measure"
    return "code" if whole and len(whole) == len(cells) and _are_codes(whole) else "number"


def _are_codes(whole_numbers: list[str]) -> bool:
    count = len(whole_numbers)
    if sum(len(digits) > 1 and digits.startswith("0") for digits in whole_numbers) >= MIN_PADDED_SHARE * count:
        return True
    width, same_width = Counter(map(len, whole_numbers)).most_common(1)[0]
    round_count = sum(digits.endswith("0") for digits in whole_numbers)
    has_one_width = width >= MIN_CODE_DIGITS and same_width >= MIN_SAME_WIDTH_SHARE * count
    return has_one_width and round_count <= MAX_ROUND_SHARE * count


def _code_length(cells: list[str]) -> int:
    lengths = Counter(len(cell) for cell in cells if cell.isascii() and cell.isalpha() and not cell.istitle())
    return next((length for length in (2, MAX_SHORT_CODE_LETTERS) if 2 * lengths[length] > len(cells)), 0)
