"""Reading one cell as what it stands for, once the format of its column is known."""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from anyascii import anyascii

from kgalign.text import dates, measures, numbers, phones
from kgalign.text.column_formats import DIGIT, MAX_NUMERIC_CHARACTERS, YEAR_PUNCTUATION, ColumnFormat
from kgalign.text.placeholders import is_filler, is_placeholder

MAX_CHARACTERS = 200  # Only this much of a name or value is read.
MAX_SIGNED_CHARACTERS = 12  # At either end of a longer text, a hyphen is no minus.

_WORDS = re.compile(r"[a-z]+|\d+")
# These are also words: the signs of A+, C++ and C#, and the mark that tells 2.5 mg from 25 mg.
_WORDS_AND_SIGNS = re.compile(r"[a-z]+|\d+|(?<=[a-z\d])(?:\++|#)(?![a-z\d+])|\0")
_DECIMAL_MARK = re.compile(r"(?<![\w.,])(\d+)[.,](?=\d\d?(?![.,]?\d))")
_GROUPED_DIGITS = re.compile(r"(?:[ ()./-]*[0-9]){7,}")
_ADDRESS_PREFIX = re.compile(r"(?:https?://|ftp://|mailto:)(?:www\.)?|www\.", re.IGNORECASE)
_VULGAR_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
_PUNCTUATION = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
    **dict.fromkeys("\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2069\ufeff", ""),
    **dict.fromkeys("\u066c\u2019", "'"),
    "\u066a": "%",
    "\u2044": "/",
}
_FOREIGN_PUNCTUATION = re.compile(f"[{''.join(_PUNCTUATION)}]")


class Literal(NamedTuple):
    text: str
    """Two spellings of one value have the same text, apart from spaces. It is empty for a missing value.

    It is 19690505 for a date, -1234.5 for a number, 0.0025 kg for a measure, 2079460958 x 12 for a telephone number
    with an extension, or else the normalised words.
    """
    number: float = np.nan
    """A measure's is in its base unit."""
    day: float = np.nan
    """A date's ordinal."""
    is_century_guessed: bool = False
    """Whether the year had two digits. Such a date may equal any other whose text is the same from the third on."""


MISSING = Literal("")


class Column(NamedTuple):
    """A column's distinct, cleaned cells, and what they were read as."""

    cells: list[str]
    literals: list[Literal]
    format: ColumnFormat

    @classmethod
    def read(cls, cells: list[str], found: ColumnFormat) -> "Column":
        return cls(cells, [read_cell(cell, found) for cell in cells], found)


def normalise_text(text: str) -> str:
    """Return the text as lower-case Latin words and numbers, with one space between them."""
    return " ".join(_WORDS.findall(anyascii(text[:MAX_CHARACTERS]).lower()))


def cleaned(cell: str) -> str:
    """Return a cell with ASCII's digits, minus and spaces."""
    cell = cell[:MAX_CHARACTERS]
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", _VULGAR_FRACTION.sub(" ", cell))
        cell = _FOREIGN_PUNCTUATION.sub(lambda found: _PUNCTUATION[found[0]], cell)
        cell = _FOREIGN_DIGIT.sub(lambda found: str(int(found[0])), cell)
    return cell.strip()


def read_cell(cell: str, found: ColumnFormat) -> Literal:
    """Return what a `cleaned` cell stands for."""
    if is_placeholder(cell, found.code_length, could_be_name=found.kind == "text"):
        return MISSING
    if len(cell) <= MAX_NUMERIC_CHARACTERS and DIGIT.search(cell):
        literal = _phone(cell, found) or _number(cell, found) or _date(cell, found) or _measure(cell, found)
        if literal:
            return MISSING if is_filler(literal.text) else literal
        if time_of_day := dates.read_time_of_day(cell):
            return Literal(time_of_day)
        if _GROUPED_DIGITS.fullmatch(cell):
            # Its leading zeros go, as they do from the same digits with no punctuation.
            text = normalise_text(cell).lstrip("0 ")
            return MISSING if is_filler(text.replace(" ", "")) else Literal(text)
    return Literal(_words(cell))


def _phone(cell: str, found: ColumnFormat) -> Literal | None:
    if found.kind == "phone" and not cell.strip("0 ()+./-"):
        return MISSING
    is_international = cell.startswith("+") and "." not in cell and found.kind != "number"
    phone = phones.read_phone(cell, found.phone_region) if found.kind == "phone" or is_international else None
    if phone is None:
        return None
    digits, extension = phone
    if not digits.strip("0") or is_filler(digits):
        return MISSING
    return Literal(f"{digits} x {extension}" if extension else digits)


def _number(cell: str, found: ColumnFormat) -> Literal | None:
    if found.kind == "date":
        cell = cell.strip(YEAR_PUNCTUATION)
    amount = numbers.read_amount(cell, found.decimal_mark, is_accounting=found.kind == "number")
    if amount is None:
        return None
    number = float(amount.value)
    if found.date_encoding and not number:
        return MISSING
    if found.date_encoding and (date := dates.decode_date(number, found.date_encoding)):
        return _date_literal(date)
    if found.unit and not amount.symbol:
        return _measure_literal(measures.Measure(amount.value, found.unit))
    text = numbers.plain_digits(amount.value)
    if found.mixes_currencies and amount.symbol:
        text = f"{text} {amount.symbol.lower()}"
    return Literal(text, number)


def _date(cell: str, found: ColumnFormat) -> Literal | None:
    parts = dates.date_parts(cell)
    # 1.2.10 may be a version, so it is a date only among dates.
    if parts is None or (parts.is_year_short and parts.month_position is None and found.kind != "date"):
        return None
    date = dates.read_date(parts, found.day_first, found.year_first, found.latest_year)
    return _date_literal(date) if date else None


def _date_literal(date: dates.Date) -> Literal:
    if not date.month:
        return Literal(date.text, float(date.year))
    return Literal(date.text, np.nan, date.ordinal, date.is_century_guessed)


def _measure(cell: str, found: ColumnFormat) -> Literal | None:
    measure = measures.split_measure(cell, found.decimal_mark)
    if measure is None or not (found.kind == "measure" or measures.is_unmistakable(measure.unit)):
        return None
    return _measure_literal(measure)


def _measure_literal(measure: measures.Measure) -> Literal | None:
    converted = measures.in_base_unit(measure)
    if converted is None:
        return None
    return Literal(f"{numbers.plain_digits(converted.value)} {converted.unit}", float(converted.value))


def _words(cell: str) -> str:
    """Return a cell's normalised words with the signs that change their meaning. A URL loses its scheme and www."""
    if prefix := _ADDRESS_PREFIX.match(cell):
        return normalise_text(unquote(cell[prefix.end() :]))
    latin = (cell if cell.isascii() else anyascii(cell)).lower()
    if "." in latin or "," in latin:
        latin = _DECIMAL_MARK.sub("\\1\0", latin)
    has_signs = "+" in latin or "#" in latin or "\0" in latin
    words = (_WORDS_AND_SIGNS if has_signs else _WORDS).findall(latin)
    if words and len(cell) <= MAX_SIGNED_CHARACTERS:
        if cell.startswith("-") and cell[1].isdigit():
            words.insert(0, "-")
        if cell.endswith("-") and cell[-2] != "-":
            words.append("-")
    return " ".join(words).replace("\0", ",")
