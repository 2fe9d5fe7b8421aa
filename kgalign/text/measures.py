"""Numbers with a unit, converted to base units by pint."""

import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple

from anyascii import anyascii

from kgalign.text.numbers import read_magnitude

SIGNIFICANT_DIGITS = 12  # Rounding to these takes away the error of converting in floating point.
MAX_SYMBOL_CHARACTERS = 6
MAX_CACHED_UNITS = 4096

# Of pint's symbols only these are read, and in any case. To pint, MG is a megagauss, 12a is 12 years and 1st a weight.
SYMBOLS = (
    *("ng", "ug", "mg", "g", "kg", "t", "oz", "lb"),
    *("nm", "um", "mm", "cm", "dm", "m", "km", "in", "ft", "yd", "mi", "ha"),
    *("ul", "ml", "cl", "dl", "l", "hl", "cc", "gal", "qt", "floz"),
    *("ns", "ms", "s", "sec", "min", "h", "hr", "yr", "mph", "kph", "rpm"),
    *("kB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "TiB", "kbps", "Mbps", "Gbps", "Hz", "kHz", "MHz", "GHz"),
    *("mV", "V", "kV", "mA", "A", "mAh", "Ah", "W", "kW", "MW", "GW", "Wh", "kWh", "MWh", "hp", "kJ", "cal", "kcal"),
    *("Pa", "hPa", "kPa", "MPa", "bar", "psi", "mmHg", "mmol", "mol", "degC", "degF"),
)
# These symbols are other units in another case, so they count only as they are written here.
EXACT_SYMBOLS = {"mW": "mW", "mWh": "mWh", "Nm": "N*m", "a": None}
OTHER_SPELLINGS = {
    **{"mcg": "ug", "gr": "g", "gm": "g", "gramm": "g", "kgs": "kg", "kilo": "kg", "kilos": "kg", "lbs": "lb"},
    **{'"': "in", "''": "in", "'": "ft", "ltr": "l", "lt": "l", "sqm": "m**2", "sqft": "ft**2", "sqkm": "km**2"},
    **{"secs": "s", "mins": "min", "hrs": "h", "yrs": "yr", "day": "day", "go": "GB", "mo": "MB"},
    **{"克": "g", "千克": "kg", "公斤": "kg", "毫克": "mg", "米": "m", "厘米": "cm", "毫米": "mm", "公里": "km"},
    **{"升": "l", "毫升": "ml", "μg": "ug", "μm": "um", "μl": "ul"},
}
COUNTED_THINGS = ("point", "pixel", "link", "drop", "hand", "chain", "turn", "cycle", "count")  # pint has these too.
MIN_NAME_LETTERS = 4  # A word this long, such as grams or inches, is looked up among pint's names of units.

_BY_SPELLING = {symbol.lower(): symbol for symbol in SYMBOLS} | OTHER_SPELLINGS
_WORD = r"(?:[^\W\d_]|[°\"'])+\.?"
_UNIT = rf"{_WORD}(?: {_WORD})?\^?[23]?"
_MEASURE = re.compile(
    r"(?P<sign>[+-]?)(?:(?:(?P<whole>[0-9]+)[ -])?(?P<numerator>[0-9]+)/(?P<denominator>[1-9][0-9]?)"
    rf"|(?P<magnitude>[.,]?[0-9](?:[0-9.,'\s\u066b]*[0-9])?))[ -]?(?P<unit>{_UNIT}(?:/{_UNIT})?)"
)


class Measure(NamedTuple):
    value: Decimal
    unit: str


class Conversion(NamedTuple):
    """A value times `factor`, plus `offset`, is in the `base_unit`."""

    factor: float
    offset: float
    base_unit: str


def split_measure(cell: str, decimal_mark: str) -> Measure | None:
    """Return the number and the word after it, as they are written. The word may be no unit."""
    found = _MEASURE.fullmatch(cell)
    if not found:
        return None
    if found["magnitude"]:
        value = read_magnitude(found["magnitude"], decimal_mark)
    else:
        value = int(found["whole"] or 0) + Decimal(found["numerator"]) / Decimal(found["denominator"])
    if value is None:
        return None
    return Measure(-value if found["sign"] == "-" else value, found["unit"])


def in_base_unit(measure: Measure) -> Measure | None:
    """Return the measure in its base unit, or None if its unit is unknown."""
    conversion = conversion_of(measure.unit)
    if conversion is None:
        return None
    value = float(measure.value) * conversion.factor + conversion.offset
    return Measure(Decimal(f"{value:.{SIGNIFICANT_DIGITS}g}"), conversion.base_unit)


@lru_cache(MAX_CACHED_UNITS)
def has_known_symbol(unit: str) -> bool:
    """Return whether a unit is known without asking pint, which takes a third of a second to start."""
    return all(_symbol(part) for part in unit.split("/"))


def is_unmistakable(unit: str) -> bool:
    """Return whether a word after a number is a unit in any column. A single letter may be a flat's or a seat's."""
    return 1 < len(unit.rstrip(".")) <= MAX_SYMBOL_CHARACTERS and has_known_symbol(unit)


@lru_cache(MAX_CACHED_UNITS)
def conversion_of(unit: str) -> Conversion | None:
    """Return how a unit such as mg, KG, km/h or square feet is converted, or None if it is none."""
    from pint import PintError

    parts = [_symbol(part) or _name(part) for part in unit.split("/")]
    if None in parts:
        return None
    expression = "/".join(f"({part})" for part in parts)
    try:
        zero = _registry().Quantity(0.0, expression).to_base_units()
        one = _registry().Quantity(1.0, expression).to_base_units()
    except (PintError, ValueError):
        return None
    base_unit = f"{one.units:~C}".replace("**", "").lower()
    # A dozen, a percent and a decibel have no base unit, and are left as words.
    if not base_unit:
        return None
    return Conversion(one.magnitude - zero.magnitude, zero.magnitude, base_unit)


def _symbol(unit: str) -> str | None:
    """Return pint's expression for an everyday symbol, which may be squared or cubed."""
    if unit in EXACT_SYMBOLS:
        return EXACT_SYMBOLS[unit]
    spelling = re.sub(r"[ .^]", "", unit).lower()
    power = ""
    if spelling.endswith(("2", "3")):
        power = f"**{spelling[-1]}"
        spelling = spelling[:-1]
    symbol = _BY_SPELLING.get(spelling) or _BY_SPELLING.get(anyascii(spelling))
    return symbol + power if symbol else None


def _name(unit: str) -> str | None:
    name = unit.lower().rstrip(".")
    if name.removesuffix("s") in COUNTED_THINGS:
        return None
    if not re.fullmatch(rf"(?:square |cubic |fluid |metric )?[a-z]{{{MIN_NAME_LETTERS},}}", name):
        return None
    return name.replace("fluid ", "fluid_").replace("metric ", "metric_")


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    return UnitRegistry()
