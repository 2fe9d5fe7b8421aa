"""Dates as people and programs write them. The time of day is left out, so that a timestamp equals its date."""

import datetime
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from anyascii import anyascii
from babel import Locale

MAX_CHARACTERS = 60
MAX_CACHED_CELLS = 4096  # A column's sample is read several times.
LATEST_YEAR = 2035  # Unless the data shows otherwise, 35 is 2035 and 36 is 1936.
USUAL_YEARS = range(1700, 2101)
MIN_COMPACT_SHARE = 0.8
MIN_MONTH_STARTS = 6
MIDDLE_OF_MONTH = 15

ABBREVIATED_LANGUAGES = ("en", "fr", "de", "es", "it", "pt", "nl", "sv", "pl", "ru", "el", "tr")
# The short names of months in these languages are left out, because too many of them are words: Pro, Led, Mac.
FURTHER_LANGUAGES = ("cs", "da", "nb", "fi", "hu", "ro", "uk", "id", "ar", "he", "hi")
FILLERS = frozenset(("de", "del", "of", "the", "st", "nd", "rd", "th", "er", "o", "g", "goda", "r"))
YEARS_BEFORE_ERA = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018, "民國": 1911, "民国": 1911}

COMPACT_ENCODINGS = ("yyyymmdd", "ddmmyyyy", "mmddyyyy")
SECONDS_PER_DAY = 86_400


class Epoch(NamedTuple):
    """Programs count `units_per_day` from the `origin`. A count is taken for a date only from `min_count` on."""

    origin: datetime.date
    units_per_day: int
    min_count: int


EPOCHS = {
    "spreadsheet days": Epoch(datetime.date(1899, 12, 30), 1, 61),
    "spreadsheet days from 1904": Epoch(datetime.date(1904, 1, 1), 1, 1),
    "unix seconds": Epoch(datetime.date(1970, 1, 1), SECONDS_PER_DAY, -(10**10)),
    "unix milliseconds": Epoch(datetime.date(1970, 1, 1), 1000 * SECONDS_PER_DAY, -(10**13)),
}

# These two forms are most dates, and are read the quick way.
_ISO = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})(?:[T ][0-9:.+\-Z]*)?")
_YEAR_LAST = re.compile(r"([0-9]{1,2})[./-]([0-9]{1,2})[./-]([0-9]{4})")
_COULD_BE_DATE = re.compile(r"\D*\d{4}|\D*\d\d?\D{1,16}\d\d|\D*\d\d?\D{1,2}\d\D+\d|.*年")
_ZONE = r"(?: ?(?:Z|UTC|GMT|[A-Z]{1,3}[SDE]T))?(?: ?[+-]\d\d:?(?:\d\d)?)?"
_TIME = re.compile(
    r"(?:(?<=\d)T|(?<=\d{4}):|,? (?:at |à |um |- )?)"
    rf"\d\d?[:h]\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp]\.?[Mm]\.?| Uhr)?{_ZONE}"
    r"(?:\D+$)?"
    r"|(?<=\d{8})T\d{4,6}Z?$|(?<=\d)(?:Z|[+-]\d\d:\d\d)$|(?<=[日일]).*"
)
_TIME_OF_DAY = re.compile(r"(\d\d?)(?::([0-5]\d)(?::([0-5]\d))?|(?= ?[ap]))(?: ?([ap])\.?m\.?)?", re.IGNORECASE)
_ERA = re.compile(rf"({'|'.join(YEARS_BEFORE_ERA)}) ?(\d+|元)(?= ?年)")
_CHINESE_NUMERAL = re.compile("[〇零一二三四五六七八九十]+")
_CJK_MARKS = re.compile("[年月日号년월일]")
_SHORT_DATE = re.compile(r"\d\d?([./-]) ?\d\d?\1 ?\d\d?\.?")
_WORDS = re.compile(r"[a-z]+|\d+")


class Date(NamedTuple):
    year: int
    month: int
    """This is 0 where only the year is known."""
    day: int
    """This is 0 where only the month is known."""
    is_century_guessed: bool = False

    @property
    def text(self) -> str:
        """The date as 19690505, 196905 or 1969."""
        return f"{self.year:04}" + "".join(f"{part:02}" for part in (self.month, self.day) if part)

    @property
    def ordinal(self) -> int:
        return datetime.date(self.year, self.month, self.day or MIDDLE_OF_MONTH).toordinal()


class DateParts(NamedTuple):
    """The numbers of a date in the order in which they are written, and what the date itself shows about them."""

    numbers: tuple[int, ...]
    year_position: int | None
    month_position: int | None
    is_year_short: bool = False


@lru_cache(MAX_CACHED_CELLS)
def date_parts(cell: str) -> DateParts | None:
    """Return the parts of a cell that has the form of a date. They may still make no day of the calendar."""
    if iso := _ISO.fullmatch(cell):
        return DateParts((int(iso[1]), int(iso[2]), int(iso[3])), 0, 1)
    if numeric := _YEAR_LAST.fullmatch(cell):
        return DateParts((int(numeric[1]), int(numeric[2]), int(numeric[3])), 2, None)
    if len(cell) > MAX_CHARACTERS or cell.startswith("-") or not _COULD_BE_DATE.match(cell):
        return None
    is_cjk = "年" in cell or "년" in cell
    bare = _TIME.sub("", cell)
    if is_cjk:
        bare = _CJK_MARKS.sub(" ", _with_western_numbers(bare))
    words = _date_words(bare)
    if len(words) == 1 and len(words[0]) == len("YYYYMMDD") and words[0].isdigit() and bare != cell:
        words = [words[0][:4], words[0][4:6], words[0][6:]]
    if is_cjk and len(words) == 1:
        words.append("0")
    names = [position for position, word in enumerate(words) if not word.isdigit()]
    years = [position for position, word in enumerate(words) if word.isdigit() and len(word) > 2]
    if len(words) not in (2, 3) or len(names) > 1 or len(years) > 1:
        return None
    if (names and words[names[0]] not in _months()) or (years and len(words[years[0]]) != len("YYYY")):
        return None
    numbers = tuple(int(word) if word.isdigit() else _months()[word] for word in words)
    month_position = names[0] if names else None
    if years:
        return DateParts(numbers, years[0], month_position)
    if len(words) != 3 or not (names or is_cjk or _SHORT_DATE.fullmatch(bare)):
        return None
    is_year_first = is_cjk or len(words[2]) == 1
    year = words[0] if is_year_first else words[2]
    if len(year) != len("YY"):
        return None
    return DateParts(numbers, 0 if is_year_first else None, month_position, is_year_short=True)


def read_date(
    parts: DateParts, day_first: bool = True, year_first: bool = False, latest_year: int = LATEST_YEAR
) -> Date | None:
    """Return the date, if the calendar has it. The other arguments decide what the parts themselves leave open."""
    year_position = parts.year_position
    if year_position is None:
        year_position = 0 if year_first and parts.month_position != 0 else 2
    year = parts.numbers[year_position]
    if parts.is_year_short:
        year = latest_year - (latest_year - year) % 100
    others = [position for position in range(len(parts.numbers)) if position != year_position]
    if len(others) == 1:
        return _checked(Date(year, parts.numbers[others[0]], 0))
    is_day_first = day_first and year_position != 0
    if parts.month_position is not None:
        is_day_first = parts.month_position == others[1]
    month, day = (parts.numbers[position] for position in others)
    if is_day_first:
        month, day = day, month
    # 12/31/1970 can be read in only one way, whatever the rest of its column does.
    if month > 12 and year_position != 0 and not parts.is_year_short:
        month, day = day, month
    if parts.is_year_short and not day:
        return None
    return _checked(Date(year, month, day, parts.is_year_short))


def date_order(dates: Sequence[DateParts]) -> tuple[bool, bool]:
    """Return whether the day comes before the month, and whether a two-digit year comes first.

    A tie goes to the day first and the year last.
    """
    short = [parts.numbers for parts in dates if parts.year_position is None]
    year_first = sum(not 1 <= first <= 31 for first, _, _ in short) > sum(not 1 <= last <= 31 for _, _, last in short)
    unclear = [
        parts.numbers
        for parts in dates
        if parts.month_position is None
        and (parts.year_position == 2 or (parts.year_position is None and not year_first))
    ]
    day_first = sum(numbers[0] > 12 for numbers in unclear) >= sum(numbers[1] > 12 for numbers in unclear)
    # 3/1/2020, 4/1/2020 and 5/1/2020 are the first days of months.
    are_month_starts = len(unclear) >= MIN_MONTH_STARTS and all(numbers[1] == 1 for numbers in unclear)
    if are_month_starts and 1 < max(numbers[0] for numbers in unclear) <= 12:
        day_first = False
    return day_first, year_first


def compact_encoding(cells: Sequence[str]) -> str:
    """Return the one of COMPACT_ENCODINGS in which nearly all cells are dates, or else an empty string."""
    whole_numbers = [cell for cell in cells if cell.isdigit()]
    counts = {
        encoding: sum(bool(decode_date(int(cell), encoding)) for cell in whole_numbers)
        for encoding in COMPACT_ENCODINGS
    }
    best = max(counts, key=lambda encoding: counts[encoding])
    return best if counts[best] >= max(1, MIN_COMPACT_SHARE * len(whole_numbers)) else ""


def decode_date(number: float, encoding: str) -> Date | None:
    """Return the date that a number stands for in one of the COMPACT_ENCODINGS or EPOCHS."""
    if encoding in EPOCHS:
        epoch = EPOCHS[encoding]
        ordinal = epoch.origin.toordinal() + number // epoch.units_per_day
        if number < epoch.min_count or not 1 <= ordinal <= datetime.date.max.toordinal():
            return None
        date = datetime.date.fromordinal(int(ordinal))
        return Date(date.year, date.month, date.day)
    if not 10**6 <= number < 10**8 or number % 1:
        return None
    digits = f"{int(number):08}"
    year, month, day = (int(digits[encoding.index(letter) : encoding.rindex(letter) + 1]) for letter in "ymd")
    return _checked(Date(year, month, day)) if day and (year in USUAL_YEARS or year == datetime.MAXYEAR) else None


def read_time_of_day(cell: str) -> str | None:
    """Return 2:30 PM and 14:30:00 alike as the words 14 30."""
    found = _TIME_OF_DAY.fullmatch(cell)
    if not found:
        return None
    hours, minutes, seconds, half = found.groups("00")
    hour = int(hours)
    if half.isalpha():
        hour = hour % 12 + (12 if half.lower() == "p" else 0)
    return f"{hour} {minutes}" if seconds == "00" else f"{hour} {minutes} {seconds}"


def _checked(date: Date) -> Date | None:
    try:
        datetime.date(date.year, date.month or 1, date.day or 1)
    except ValueError:
        return None
    is_year_alone = not date.day and date.year in USUAL_YEARS
    return date if date.month or is_year_alone else None


def _date_words(text: str) -> list[str]:
    """Return a date's numbers and words in Latin letters, without fillers and the day of the week."""
    words = [word for word in _latin_words(text) if word not in FILLERS]
    has_weekday = len(words) == 4 and not words[0].isdigit() and words[0] in _weekdays()
    return words[1:] if has_weekday else words


def _latin_words(text: str) -> list[str]:
    if not text.isascii():
        text = anyascii(text).replace("'", "").replace("`", "")
    return _WORDS.findall(text.lower())


def _with_western_numbers(text: str) -> str:
    """Replace Chinese numerals by digits, and the year of an era by that of the common era."""
    text = _CHINESE_NUMERAL.sub(lambda found: _chinese_number(found[0]), text)
    return _ERA.sub(lambda found: str(YEARS_BEFORE_ERA[found[1]] + int(found[2].replace("元", "1"))), text)


def _chinese_number(numeral: str) -> str:
    tens, ten, units = numeral.partition("十")
    digits = (tens or "一") + (units or "〇") if ten else numeral
    return "".join(str(int(unicodedata.numeric(digit))) for digit in digits)


@cache
def _months() -> dict[str, int]:
    """Return the number of each month by its names. Where two languages disagree, the earlier one holds."""
    months = {"sept": 9}
    for language in (*ABBREVIATED_LANGUAGES, *FURTHER_LANGUAGES):
        widths = ("abbreviated", "wide") if language in ABBREVIATED_LANGUAGES else ("wide",)
        for form in Locale(language).months.values():
            for width in widths:
                months = {" ".join(_latin_words(name)): number for number, name in form[width].items()} | months
    return months


@cache
def _weekdays() -> set[str]:
    return {
        " ".join(_latin_words(name))
        for language in ABBREVIATED_LANGUAGES
        for width in ("abbreviated", "wide")
        for name in Locale(language).days["format"][width].values()
    }
