"""The words of a name or a text, split so that numbers, signs and model codes keep their meaning."""

import html
import re
import unicodedata
from functools import lru_cache

import regex
from anyascii import anyascii

from kgalign.text.literals import MAX_CHARACTERS

MIN_CODE_CHARACTERS = 4
MIN_CODE_DIGITS = 5  # A shorter run of digits alone is a number.
# An acronym may leave these words out.
MINOR_WORDS = (
    *("of", "and", "the", "for", "in", "on", "at", "de", "del", "della", "des", "di", "du", "la", "le", "les", "et"),
    *("y", "e", "da", "do", "dos", "und", "fur", "der", "die", "von", "van", "voor", "en"),
)
COLOURS = (
    *("black", "white", "red", "green", "blue", "yellow", "orange", "pink", "purple", "brown", "silver", "gold"),
    *("grey", "gray"),
)
_METRIC_UNITS = {
    **{"mcg": ("g", 1e-6), "mg": ("g", 1e-3), "g": ("g", 1), "kg": ("g", 1e3)},
    **{"ml": ("l", 1e-3), "cl": ("l", 1e-2), "l": ("l", 1)},
    **{"mm": ("m", 1e-3), "cm": ("m", 1e-2), "m": ("m", 1), "km": ("m", 1e3)},
    **{"mb": ("gb", 1e-3), "gb": ("gb", 1), "tb": ("gb", 1e3)},
}

_SYLLABLES = regex.compile(r"([\p{Han}\p{Hangul}])")
_HAN_NUMBER = re.compile("([二三四五六七八九]?)(十)([一二三四五六七八九]?)|[一二三四五六七八九]")
_CHUNK = re.compile(r"(?:(?<![^\s(:=])[-+](?=\d)|(?<![^\s(])\.(?=\d))?[a-z0-9]+(?:[-./,'][a-z0-9]+)*(?:[+#]+|-(?!\S))?")
_NUMBER = re.compile(r"[-+]?\d*(?:[.,]\d+)*(?<=\d)")
_NUMBER_WITH_AFFIX = re.compile(rf"(?:v|no|nr)?\.?({_NUMBER.pattern})-?([a-z]*)")
_FRACTION = re.compile(r"(?:(\d+)-)?(\d\d?/(?:2|3|4|8|16|32|64))([a-z]*)")
_GROUPED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_INITIALS = re.compile(r"[a-z](\.[a-z])+")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
# I, V and X stay letters, since they may be initials.
_ROMAN = "- - ii iii iv - vi vii viii ix - xi xii xiii xiv xv xvi xvii xviii xix xx"
_CARDINALS = "- one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "- first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMERALS = {
    word: str(number) for listed in (_ROMAN, _CARDINALS, _ORDINALS) for number, word in enumerate(listed.split())
}


def split_words(text: str) -> list[str]:
    """Return the words in lower-case Latin letters. Each Chinese character and Korean syllable is a word as it is.

    `Mark II, 2,50mg KX-T9 (A+)` gives mark, 2, 2.5, mg, kxt9 and a+.
    """
    text = html.unescape(text[:MAX_CHARACTERS])
    if text.isascii():
        return _latin_words(text)
    parts = _SYLLABLES.split(_HAN_NUMBER.sub(_han_number, unicodedata.normalize("NFKC", text)))
    return [
        word for number, part in enumerate(parts) for word in ([part] if number % 2 else _latin_words(anyascii(part)))
    ]


def is_code(word: str) -> bool:
    """Return whether a word is long enough, and has the digits, to be a model number or another identifier."""
    if word.isdigit():
        return len(word) >= MIN_CODE_DIGITS
    return len(word) >= MIN_CODE_CHARACTERS and word.isalnum() and not word.isalpha()


def is_mark(word: str) -> bool:
    """Return whether a word is a number, a single letter or a short code, in which no character is a mere typo."""
    return word.isascii() and (len(word) == 1 or not word.isalpha()) and not is_code(word)


def quantity(number: str, unit: str) -> str:
    """Return one text for all ways to give a quantity in metric units, or "" if these two words are no such thing."""
    if unit not in _METRIC_UNITS or not re.fullmatch(r"-?\d+(\.\d+)?", number):
        return ""
    base, factor = _METRIC_UNITS[unit]
    return f"{float(number) * factor:.9g} {base}"


def _han_number(found: re.Match[str]) -> str:
    tens, ten, units = found.groups() if found[2] else ("", "", found[0])
    number = unicodedata.numeric(tens or "一") * 10 * bool(ten) + unicodedata.numeric(units or "〇")
    return f" {number:.0f} "


def _latin_words(text: str) -> list[str]:
    return [word for chunk in _CHUNK.findall(text.lower()) for word in _chunk_words(chunk)]


@lru_cache(2**16)
def _chunk_words(chunk: str) -> tuple[str, ...]:
    """Return the words of some characters with no space between them."""
    if chunk.isalpha():
        return (_NUMERALS.get(chunk, chunk),)
    bare = chunk.rstrip("+#-")
    if bare != chunk:
        if bare.isalpha() and len(bare) <= 2:
            return (chunk,)
        return _chunk_words(bare) + ("+",) * chunk.endswith("+")
    if _INITIALS.fullmatch(chunk):
        return (chunk.replace(".", ""),)
    if _NUMBER.fullmatch(chunk):
        return (_number(chunk),)
    joined = re.sub(r"[^a-z0-9]", "", chunk)
    if found := _NUMBER_WITH_AFFIX.fullmatch(chunk):
        number, unit = found.groups()
        if unit in _ORDINAL_ENDINGS or not unit:
            return (_number(number),)
        is_model = len(number) + (len(unit) == 1) >= MIN_CODE_DIGITS and len(joined) == len(chunk)
        return (joined,) if is_model else (_number(number), unit)
    if found := _FRACTION.fullmatch(chunk):
        return tuple(filter(None, found.groups()))
    parts = re.split(r"[-/,]|\.(?!\d)", chunk.lstrip("+-").replace("'", ""))
    if is_code(joined) and "," not in chunk and not _are_separate(parts):
        return (joined,)
    if len(parts) == 1:
        return tuple(re.findall(r"[a-z]+|[\d.]*\d", parts[0]))
    return tuple(word for part in parts if part for word in _chunk_words(part))


def _are_separate(parts: list[str]) -> bool:
    """Return whether the parts between a chunk's dashes or slashes are words and small numbers, and so no one code."""
    are_small_numbers = all(part.isdigit() and len(part) <= 4 and part[0] != "0" for part in parts) and len(parts) == 2
    return are_small_numbers or any(part.isalpha() and len(part) > 4 for part in parts)


def _number(text: str) -> str:
    """Return one spelling for all ways to write a number."""
    text = text.removeprefix("+")
    text = text.replace(",", "" if _GROUPED_THOUSANDS.fullmatch(text) else ".")
    if "." in text:
        text = re.sub(r"^(-?)\.", r"\g<1>0.", text).rstrip("0").rstrip(".")
    return text if is_code(text) else re.sub(r"^0+(?=\d)", "", text)
