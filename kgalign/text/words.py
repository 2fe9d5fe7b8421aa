"""The words of a name or a text, split so that numbers, signs and model codes keep their meaning."""

import html
import re
import unicodedata
from functools import lru_cache

import regex
from anyascii import anyascii

from kgalign.text.literals import MAX_CHARACTERS
from kgalign.text.word_classes import NUMERALS

MIN_CODE_CHARACTERS = 4
MIN_CODE_DIGITS = 5  # A shorter run of digits alone is a number.
MAX_CODE_LETTERS = 4  # A longer run of letters between dashes is a word, and no part of a code.
MAX_SIGNED_LETTERS = 2  # The sign after this many letters belongs to them, as in AB- and C++.

_MICROGRAMS = re.compile(r"(?<=[\d ])[μµu]g\b")
_BEFORE_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_SYLLABLES = regex.compile(r"([\p{Han}\p{Hangul}])")
_HAN_NUMBER = re.compile("([二三四五六七八九]?)十([一二三四五六七八九]?)|([一二三四五六七八九])")
# A chunk is letters and digits with any punctuation inside, and with any sign before or after.
_CHUNK = re.compile(r"(?:(?<![^\s(:=])[-+](?=\d)|(?<![^\s(])\.(?=\d))?[a-z0-9]+(?:[-./,'][a-z0-9]+)*(?:[+#]+|-(?!\S))?")
_NUMBER = r"[-+]?\d*(?:[.,]\d+)*(?<=\d)"
_NUMBER_WITH_AFFIXES = re.compile(rf"(?:(v|no|nr)\.?)?({_NUMBER})-?([a-z]*)")
_FRACTION = re.compile(r"(?:(\d+)-)?(\d\d?/(?:2|3|4|8|16|32|64))([a-z]*)")
_TWO_NUMBERS = re.compile(r"((?:[1-9]\d{0,3}|0)(?:[.,]\d+)?)[-/]((?:[1-9]\d{0,3}|0)(?:[.,]\d+)?[a-z]{0,3})")
_GROUPED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}((,\d{3})+(\.\d+)?|(\.000)+)")
_INITIALS = re.compile(r"[a-z](\.[a-z])+")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")


def split_words(text: str) -> list[str]:
    """Return the words in lower-case Latin letters. Each Chinese character and Korean syllable is a word as it is.

    `Mark II, 2,50mg KX-T9 (A+)` gives mark, 2, 2.5, mg, kxt9 and a+.
    """
    text = _MICROGRAMS.sub("mcg", html.unescape(text[:MAX_CHARACTERS]))
    if text.isascii():
        return _latin_words(text)
    text = unicodedata.normalize("NFKC", _BEFORE_FRACTION.sub(" ", text))
    words: list[str] = []
    for number, part in enumerate(_SYLLABLES.split(_HAN_NUMBER.sub(_han_number, text))):
        is_syllable = number % 2 == 1
        words += [part] if is_syllable else _latin_words(anyascii(part))
    return words


def is_code(word: str) -> bool:
    """Return whether a word is long enough, and has the digits, to be a model number or another identifier."""
    if word.isdigit():
        return len(word) >= MIN_CODE_DIGITS
    return len(word) >= MIN_CODE_CHARACTERS and word.isalnum() and not word.isalpha()


def is_mark(word: str) -> bool:
    """Return whether a word is a number, a single letter or a letter with a sign, where no difference is a typo."""
    return word.isascii() and (len(word) == 1 or not word.isalpha()) and not is_code(word)


def _han_number(found: re.Match[str]) -> str:
    tens, units, digit = found.groups()
    if digit:
        return f" {unicodedata.numeric(digit):.0f} "
    return f" {10 * unicodedata.numeric(tens or '一') + unicodedata.numeric(units or '〇'):.0f} "


def _latin_words(text: str) -> list[str]:
    chunks = _CHUNK.findall(text.lower())
    if len(chunks) > 1 and chunks[0] in ("xi", "vi"):  # As a first word, these are names and no numerals.
        return [chunks[0], *_latin_words(" ".join(chunks[1:]))]
    return [word for chunk in chunks for word in _chunk_words(chunk)]


@lru_cache(2**16)
def _chunk_words(chunk: str) -> tuple[str, ...]:
    """Return the words of some characters with no space between them."""
    if chunk.isalpha():
        return (NUMERALS.get(chunk, chunk),)
    bare = chunk.rstrip("+#-")
    if bare != chunk:
        if bare.isalpha() and len(bare) <= MAX_SIGNED_LETTERS:
            return (chunk,)
        return (*_chunk_words(bare), "+") if chunk.endswith("+") else _chunk_words(bare)
    if _INITIALS.fullmatch(chunk):
        return (chunk.replace(".", ""),)
    return _numeric_words(chunk) or _code_or_parts(chunk)


def _numeric_words(chunk: str) -> tuple[str, ...]:
    """Return the words of a number with any unit, of a fraction or of a range, or else none."""
    if found := _NUMBER_WITH_AFFIXES.fullmatch(chunk):
        prefix, number, unit = found.groups()
        digits = _number(number, is_version=prefix == "v")
        if not unit or unit in _ORDINAL_ENDINGS:
            return (digits,)
        is_model = chunk.isalnum() and len(number) >= (MIN_CODE_DIGITS if len(unit) > 1 else MIN_CODE_CHARACTERS)
        return (chunk,) if is_model else (digits, unit)
    if found := _FRACTION.fullmatch(chunk):
        return tuple(filter(None, found.groups()))
    if found := _TWO_NUMBERS.fullmatch(chunk):
        return _chunk_words(found[1]) + _chunk_words(found[2])
    return ()


def _code_or_parts(chunk: str) -> tuple[str, ...]:
    joined = re.sub(r"[^a-z0-9]", "", chunk)
    parts = re.split(r"[-/,]|\.(?!\d)", chunk.lstrip("+-").replace("'", ""))
    has_word = any(part.isalpha() and len(part) > MAX_CODE_LETTERS for part in parts)
    if is_code(joined) and "," not in chunk and not has_word:
        return (joined,)
    if len(parts) == 1:
        return tuple(re.findall(r"[a-z]+|[\d.]*\d", parts[0]))
    return tuple(word for part in parts if part for word in _chunk_words(part))


def _number(text: str, is_version: bool) -> str:
    """Return one spelling for all ways to write a number. In a version, 1.10 is not 1.1."""
    text = text.removeprefix("+")
    if _GROUPED_THOUSANDS.fullmatch(text):
        text = text.replace("," if "," in text else ".", "")
    text = re.sub(r"^(-?)\.", r"\g<1>0.", text.replace(",", "."))
    if is_version or text.count(".") > 1:
        text = re.sub(r"(\.0)+$", "", text)
    elif "." in text:
        text = text.rstrip("0").rstrip(".")
    return text if is_code(text) else re.sub(r"^0+(?=\d)", "", text)
