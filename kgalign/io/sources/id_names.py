"""Which ids read as words. Numbering must never pass for a name, or two graphs that are numbered alike would match."""

from collections.abc import Sequence
from urllib.parse import unquote

import pandas as pd
import regex

from kgalign.data.vocabulary import ending, is_blank

MIN_LETTERS = 3
MIN_LETTER_SHARE = 0.5  # This share of an id's letters and digits must stand in words that have no digit.
MIN_WORDY_SHARE = 0.5  # This share of a namespace's ids must read as words, since a few random codes do by accident.

_WORD = regex.compile(r"(?<![\p{L}\p{M}\p{N}])[\p{L}\p{M}]+(?![\p{L}\p{M}\p{N}])")
_IDEOGRAPH = regex.compile(r"[\p{Han}\p{Hangul}]")
_YEAR = r".*(^|\D)(1[5-9]|20)\d\d(\D|$)"


def names_in(ids: pd.Series) -> pd.Series:
    """Return the words of each of a graph's distinct ids, or of its end if it is an IRI, and "" if it has none."""
    ends = ending(ids).tolist()
    texts = pd.Series(list(map(_text_of, ends)), ids.index, "str")
    namespaces = pd.Series([whole.removesuffix(end) for whole, end in zip(ids.tolist(), ends, strict=True)])
    is_candidate = ~_is_in_series(texts) & ~is_blank(ids)
    is_wordy = texts.map(_is_wordy).astype(bool)
    wordy_share = is_wordy.where(is_candidate).astype(float).groupby(namespaces.to_numpy()).transform("mean")
    return texts.where(is_candidate & is_wordy & (wordy_share >= MIN_WORDY_SHARE), "")


def could_be_names(ids: Sequence[str]) -> bool:
    """Say whether any of the ids reads as words, before it is compared with the rest of its graph."""
    ends = ending(pd.Series(ids, dtype="str")).tolist() if ids else []
    return any(_is_wordy(_text_of(end)) for end in ends)


def _text_of(end: str) -> str:
    return " ".join(unquote(end).replace("_", " ").split())


def _is_in_series(texts: pd.Series) -> pd.Series:
    """Say which texts belong to a series, as item_1 and item_2 do, and the "#this" of many IRIs.

    Texts that differ only in a year, such as "1998 World Cup", are names.
    """
    stems = texts.str.replace(r"\d+", "0", regex=True)
    count = stems.groupby(stems).transform("size")
    # Two entities may share a name, so texts with no number make a series only if there are more.
    recurs = (count > 2) | ((count > 1) & texts.str.contains(r"\d"))
    all_have_years = texts.str.match(_YEAR).groupby(stems).transform("all")
    is_phrase = stems.str.contains(r"\D \D|0 \D")
    return recurs & ~(all_have_years & is_phrase)


def _is_wordy(text: str) -> bool:
    letters = sum(map(len, _WORD.findall(text)))
    is_long_enough = letters >= MIN_LETTERS or bool(letters and _IDEOGRAPH.search(text))
    return is_long_enough and letters >= MIN_LETTER_SHARE * sum(map(str.isalnum, text))
