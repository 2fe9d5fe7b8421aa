"""Telephone numbers as their national significant numbers, which are the same from at home and from abroad.

The country codes and trunk prefixes are those of `phonenumbers`. Its parser reads only samples, because it is slow and
rejects numbers that were made up or mistyped.
"""

import re
from collections.abc import Sequence
from functools import cache

import phonenumbers
from phonenumbers import COUNTRY_CODE_TO_REGION_CODE, PhoneMetadata

MIN_DIGITS = 7
MAX_NATIONAL_DIGITS = 12
MAX_DIGITS = 18  # These are the 15 of an international number, after a prefix such as 011.
MIN_DIGITS_WITH_COUNTRY = 10
MAX_COUNTRY_CODE_DIGITS = 3
SAMPLE_SIZE = 25
MIN_VALID_SHARE = 0.8

INTERNATIONAL = "ZZ"
"""This is the region of numbers that begin with a country code and have lost their plus."""
TRUNK_REGIONS = ("US", "RU", "BY", "HU")
"""Each stands for a numbering plan whose trunk prefix is not 0."""
RIVAL_REGIONS = ("FR", "NL", "CN")
"""Their mobile numbers begin with 06 or 1, which are no trunk prefixes there."""

_PHONE = re.compile(
    r"(?:(?:tel|phone|ph|fax)[.:]* ?)?(?P<number>\(?\+? ?\(?[0-9][0-9 ()./-]{5,28}[0-9])"
    r"(?:[ ,;]*\(?(?:x|ext|extn|extension|poste|доб|内線|#)[.:=]? ?(?P<extension>[0-9]{1,6})\)?)?",
    re.IGNORECASE,
)
# These are a social security number, a ZIP+4 code, a span of years, an IP address and an ISBN.
_OTHER_CODES = re.compile(
    r"\d{3}-\d\d-\d{4}|\d{5}-\d{4}|[12]\d{3} ?[-/] ?[12]\d{3}|\d{1,3}(?:\.\d{1,3}){3}|\d-\d+-\d+-\d"
)
_INTERNATIONAL_PREFIX = re.compile(r"\(?(?:\+|00(?=[ )-]*[1-9])|011(?=[ -][1-9]\d{0,2}[ (-]))")
_SEPARATE_TRUNK_PREFIX = re.compile(r"[18][ (./-]+(?:\d\D*){10}")
_NON_DIGITS = re.compile(r"\D")


def looks_like_phone(cell: str) -> bool:
    """Return whether a cell is written as only a telephone number would be. Bare digits are not."""
    found = _PHONE.fullmatch(cell)
    if not found or cell.isdigit() or _OTHER_CODES.fullmatch(cell):
        return False
    max_digits = MAX_DIGITS if _INTERNATIONAL_PREFIX.match(found["number"]) else MAX_NATIONAL_DIGITS
    return MIN_DIGITS <= len(_NON_DIGITS.sub("", found["number"])) <= max_digits


def region_of(cells: Sequence[str]) -> str:
    """Return the one of TRUNK_REGIONS in which nearly all national numbers are valid, or else an empty string."""
    national = [cell for cell in cells if not _INTERNATIONAL_PREFIX.match(cell)][:SAMPLE_SIZE]
    prefixes = tuple(_numbering_plan(region)[0] for region in TRUNK_REGIONS)
    if not any(_NON_DIGITS.sub("", cell).startswith(prefixes) for cell in national):
        return ""
    counts = {region: sum(_is_valid(cell, region) for cell in national) for region in RIVAL_REGIONS + TRUNK_REGIONS}
    best = max(counts, key=lambda region: counts[region])
    return best if best in TRUNK_REGIONS and counts[best] >= MIN_VALID_SHARE * len(national) else ""


def read_phone(cell: str, region: str) -> tuple[str, str] | None:
    """Return a number's digits with no country code, trunk prefix or leading zeros, and its extension."""
    found = _PHONE.fullmatch(cell)
    if not found:
        return None
    number = found["number"]
    digits = _NON_DIGITS.sub("", number)
    if not MIN_DIGITS <= len(digits) <= MAX_DIGITS:
        return None
    prefix = _INTERNATIONAL_PREFIX.match(number)
    if prefix and ("+" in prefix[0] or len(digits) > MIN_DIGITS_WITH_COUNTRY):
        digits = _without_country_code(_NON_DIGITS.sub("", number[prefix.end() :]))
    elif _SEPARATE_TRUNK_PREFIX.fullmatch(number):
        digits = digits[1:]
    elif region == INTERNATIONAL:
        digits = _without_country_code(digits) if len(digits) >= MIN_DIGITS_WITH_COUNTRY else digits
    elif region:
        digits = _without_trunk_prefix(digits, region)
    return digits.lstrip("0") or digits, found["extension"] or ""


def _is_valid(cell: str, region: str) -> bool:
    try:
        return phonenumbers.is_valid_number_for_region(phonenumbers.parse(cell, region), region)
    except phonenumbers.NumberParseException:
        return False


def _without_country_code(digits: str) -> str:
    for length in range(1, MAX_COUNTRY_CODE_DIGITS + 1):
        if int(digits[:length]) in COUNTRY_CODE_TO_REGION_CODE:
            return digits[length:]
    return digits


def _without_trunk_prefix(digits: str, region: str) -> str:
    prefix, lengths = _numbering_plan(region)
    rest = digits.removeprefix(prefix)
    return rest if len(rest) in lengths else digits


@cache
def _numbering_plan(region: str) -> tuple[str, set[int]]:
    """Return a region's trunk prefix, and the lengths of its fixed and mobile numbers without it."""
    plan = PhoneMetadata.metadata_for_region(region)
    assert plan and plan.fixed_line and plan.mobile
    return plan.national_prefix or "", {*plan.fixed_line.possible_length, *plan.mobile.possible_length}
