"""Names as vectors, with no model: tokens that count by how rare they are."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
import scipy.sparse as sp

from kgalign.core.arrays import Sparse, unit_rows
from kgalign.core.literals import MAX_CHARACTERS


def spelling(names: list[str]) -> Sparse:
    """Character 2- and 3-grams of `plain` names."""
    return _weighted(_grams(name, (2, 3)) for name in names)


def long_grams(names: list[str]) -> Sparse:
    return _weighted(_grams(name, (4, 6)) for name in names)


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
    numbered, columns, ends = defaultdict[str, int](count().__next__), array("i"), array("i", [0])
    for own in tokens:
        columns.extend(map(numbered.__getitem__, own))
        ends.append(len(columns))
    parts = np.ones(len(columns), np.float32), np.array(columns, np.int32), np.array(ends, np.int32)
    held = sp.csr_array(parts, shape=(len(ends) - 1, len(numbered) + 1))
    held.sum_duplicates()
    return held


def _weighted(tokens: Iterable[list[str]]) -> Sparse:
    """Unit rows."""
    held = held_tokens(tokens)
    held.data = np.log1p(held.shape[0] / np.bincount(held.indices)[held.indices]).astype(np.float32)
    return unit_rows(held)
