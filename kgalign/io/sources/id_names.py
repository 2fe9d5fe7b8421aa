"""Which ids read as words. Numbering must never pass for a name, or two graphs that are numbered alike would match."""

from urllib.parse import unquote

import pandas as pd
import regex

from kgalign.data.vocabulary import ending, is_blank

_WORD = regex.compile(r"(?<![\p{L}\p{M}\p{N}])[\p{L}\p{M}]+(?![\p{L}\p{M}\p{N}])")
_IDEOGRAPH = regex.compile(r"[\p{Han}\p{Hangul}]")
_YEAR = r".*(^|\D)(1[5-9]|20)\d\d(\D|$)"


def names_in(ids: pd.Series) -> pd.Series:
    """Return the words of each of a graph's distinct ids, or of its end if it is an IRI, and "" if it has none."""
    ends = ending(ids)
    texts = pd.Series([" ".join(unquote(end).replace("_", " ").split()) for end in ends.tolist()], ids.index, "str")
    # item_1 and item_2 are a series, and so is the "#this" of many IRIs. "1998 World Cup" is in none.
    stems = texts.str.replace(r"\d+", "0", regex=True)
    numbered, dated = texts.str.contains(r"\d"), texts.str.match(_YEAR).groupby(stems).transform("all")
    series = (stems.groupby(stems).transform("size") > 2 - numbered) & ~(dated & stems.str.contains(r"\D \D|0 \D"))
    wordy = texts.map(_is_wordy).astype(bool) & ~is_blank(ids)
    # Among random codes, a few have no digit by chance.
    starts = pd.Series([whole.removesuffix(end) for whole, end in zip(ids.tolist(), ends.tolist(), strict=True)])
    usual = wordy.where(~series & ~is_blank(ids)).astype(float).groupby(starts.to_numpy()).transform("mean") >= 0.5
    return texts.where(wordy & usual & ~series, "")


def _is_wordy(text: str) -> bool:
    letters = sum(map(len, _WORD.findall(text)))
    return (letters >= 3 or bool(letters and _IDEOGRAPH.search(text))) and 2 * letters >= sum(map(str.isalnum, text))
