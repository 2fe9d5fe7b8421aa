"""Names as vectors, with no model: tokens that count by how rare they are."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from kgalign.core.arrays import Sparse, matrix, unit_rows
from kgalign.core.literals import MAX_CHARACTERS


def spelling(names: list[str]) -> Sparse:
    """Character 2- and 3-grams of `plain` names."""
    return _weighted(_grams(name, (2, 3)) for name in names)


def numbers(names: list[str]) -> Sparse:
    """The numbers in `plain` names. They tell apart seasons, sequels and kings whose names are otherwise the same."""
    return _weighted(re.findall(r"\d+", name) for name in names)


def own_script(names: list[str]) -> Sparse:
    """Words and 1- to 3-grams of names as they are written."""
    folded = (unicodedata.normalize("NFKC", name[:MAX_CHARACTERS]).casefold() for name in names)
    tokens = ([*_grams(name, (1, 2, 3)), *(f" {word} " for word in re.findall(r"\w+", name))] for name in folded)
    return _weighted(tokens)


def _grams(text: str, widths: tuple[int, ...]) -> list[str]:
    padded = f" {text} " if text else ""
    return [padded[n : n + width] for width in widths for n in range(len(padded) - width + 1)]


def held_tokens(tokens: Iterable[list[str]]) -> Sparse:
    """A row for each list, and a column for each token."""
    numbered: dict[str, int] = {}
    lists = [[numbered.setdefault(token, len(numbered)) for token in own] for own in tokens]
    rows = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.int64))
    return matrix(rows, np.fromiter((n for own in lists for n in own), np.int64), 1, (len(lists), len(numbered) + 1))


def _weighted(tokens: Iterable[list[str]]) -> Sparse:
    """Unit rows."""
    held = held_tokens(tokens)
    held.data = np.log1p(held.shape[0] / np.bincount(held.indices)[held.indices]).astype(np.float32)
    return unit_rows(held)
