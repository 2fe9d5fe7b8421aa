"""Numbers as people write them: with separators, signs, brackets, a currency or a percent sign."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from babel import Locale
from babel.core import get_global

PERCENT = "%"
CURRENCY_SIGNS = "$¢£¤¥֏฿\u20a0-\u20c0"
LOCAL_CURRENCY_NAMES = {"zł": "PLN", "Kč": "CZK", "Ft": "HUF", "руб": "RUB", "₽": "RUB", "₺": "TRY", "円": "JPY"}
SHARED_CURRENCY_NAMES = ("kr", "Rs", "Fr", "元", "원")  # These are kept as they are written.
ARABIC_DECIMAL_MARK = "\u066b"


def _magnitude_pattern(decimal_mark: str, separator: str) -> re.Pattern[str]:
    separators = rf"[{separator}'\s]"
    in_thousands = rf"[1-9]\d{{0,2}}(?:{separators}\d{{3}})+"
    in_lakhs = r"[1-9]\d?(?:,\d\d)+,\d{3}" if separator == "," else in_thousands
    fraction = rf"[{decimal_mark}{ARABIC_DECIMAL_MARK}](?P<fraction>\d+)"
    return re.compile(
        rf"(?=.?\d)(?P<whole>{in_thousands}|{in_lakhs}|\d*)(?:{fraction})?(?P<exponent>[eE][+-]?\d\d?)?", re.ASCII
    )


_MAGNITUDES = {".": _magnitude_pattern(".", ","), ",": _magnitude_pattern(",", ".")}
_MAGNITUDE = rf"[.,]?[0-9](?:[0-9.,'\s{ARABIC_DECIMAL_MARK}]*[0-9])?(?:[eE][+-]?[0-9][0-9]?)?"
_NAMES = "|".join([*LOCAL_CURRENCY_NAMES, *SHARED_CURRENCY_NAMES])
_SYMBOL = rf"%|[A-Z]{{0,2}}[{CURRENCY_SIGNS}]|(?:{_NAMES})\.?|[A-Z]{{3}}"
_AMOUNT = re.compile(
    rf"(?P<sign>[+-]?)(?:(?P<before>{_SYMBOL})\s?)?(?P<inner_sign>[+\-(]?)(?P<magnitude>{_MAGNITUDE})"
    rf"(?P<closing>[.,]-|[-)]?)(?:\s?(?P<after>{_SYMBOL}))?"
)
_FIRST_MAGNITUDE = re.compile(_MAGNITUDE)
_NON_DIGITS = re.compile(r"\D")


class Amount(NamedTuple):
    value: Decimal
    symbol: str = ""
    """A currency's code, or the percent sign."""


def decimal_mark_of(cells: Sequence[str]) -> str:
    """Return the decimal mark under which most of the cells' numbers can be read. A tie goes to the point."""
    magnitudes = [found[0] for found in map(_FIRST_MAGNITUDE.search, cells) if found]
    return max(_MAGNITUDES, key=lambda mark: sum(bool(_MAGNITUDES[mark].fullmatch(text)) for text in magnitudes))


def read_magnitude(text: str, decimal_mark: str) -> Decimal | None:
    """Return the number that has no sign or symbol. The `decimal_mark` decides only where either one would do."""
    other_mark = "," if decimal_mark == "." else "."
    found = _MAGNITUDES[decimal_mark].fullmatch(text) or _MAGNITUDES[other_mark].fullmatch(text)
    if not found:
        return None
    whole = _NON_DIGITS.sub("", found["whole"])
    return Decimal(f"0{whole}.{found['fraction'] or ''}{found['exponent'] or ''}")


def read_amount(cell: str, decimal_mark: str, is_accounting: bool) -> Amount | None:
    """Return the number that a cell spells. With `is_accounting`, (2.25) and 2.25- are negative numbers."""
    is_bracketed = is_accounting and cell.startswith("(") and cell.endswith(")")
    found = _AMOUNT.fullmatch(cell[1:-1] if is_bracketed else cell)
    if not found:
        return None
    sign, before, inner_sign, magnitude, closing, after = found.groups()
    signs = sign + inner_sign + (closing if len(closing) == 1 else "")
    if signs not in ("", "+", "-", "()") or (closing in ("-", ")") and not is_accounting) or (before and after):
        return None
    # USD-100 and ALL100 are more often the codes of things than sums of money.
    if before and before.isalpha() and not cell.lstrip("(+-").removeprefix(before).startswith(" "):
        return None
    symbol = _currency(before or after) if before or after else ""
    value = read_magnitude(magnitude, decimal_mark)
    if value is None or symbol is None:
        return None
    is_negative = is_bracketed or signs in ("-", "()")
    return Amount(value.copy_negate() if is_negative else value, symbol)


def plain_digits(value: Decimal) -> str:
    """Return the one spelling of a number, which has no exponent, no separators and no needless zeros."""
    text = f"{value:f}" if value else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _currency(symbol: str) -> str | None:
    """Return the code of a currency by its sign, name or code. Three letters that are no currency give None."""
    symbol = symbol.rstrip(".")
    if len(symbol) == len("USD") and symbol.isalpha() and symbol.isupper():
        return symbol if symbol in _currency_codes() else None
    return _currency_codes().get(symbol, symbol)


@cache
def _currency_codes() -> dict[str, str]:
    """Return the code of each currency in use, by its English sign and by its code."""
    territories = get_global("territory_currencies").values()
    in_use = {code for own in territories for code, _, end, is_tender in own if is_tender and end is None}
    signs = {sign: code for code, sign in Locale("en").currency_symbols.items()}
    return {code: code for code in in_use} | signs | LOCAL_CURRENCY_NAMES | {"US$": "USD"}
