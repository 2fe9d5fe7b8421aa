"""Names and values as vectors, with no model: tokens that count by how rare they are."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd
from anyascii import anyascii

from kgalign.learn.joint.arrays import Sparse, matrix, unit_rows

MAX_CHARACTERS = 200


def plain(text: str) -> str:
    """Lower-case Latin words and numbers, with one space between them."""
    return " ".join(re.findall(r"[a-z]+|\d+", anyascii(text[:MAX_CHARACTERS]).lower()))


def spelling(names: list[str]) -> Sparse:
    """Character 2- and 3-grams of `plain` names."""
    return _weighted(range(len(names)), (_grams(name, (2, 3)) for name in names), len(names))


def numbers(names: list[str]) -> Sparse:
    """The numbers in `plain` names. They tell apart seasons, sequels and kings whose names are otherwise the same."""
    return _weighted(range(len(names)), (re.findall(r"\d+", name) for name in names), len(names))


def own_script(names: list[str]) -> Sparse:
    """Words and 1- to 3-grams of names as they are written."""
    folded = (unicodedata.normalize("NFKC", name[:MAX_CHARACTERS]).casefold() for name in names)
    tokens = ([*_grams(name, (1, 2, 3)), *(f" {word} " for word in re.findall(r"\w+", name))] for name in folded)
    return _weighted(range(len(names)), tokens, len(names))


def values(attributes: pd.DataFrame, size: int) -> Sparse:
    """Each attribute value, whole and word by word, whichever attribute holds it."""
    texts = map(plain, attributes["value"].tolist())
    return _weighted(attributes["entity"], ([f"={text}", *text.split()] if text else [] for text in texts), size)


def _grams(text: str, widths: tuple[int, ...]) -> list[str]:
    padded = f" {text} " if text else ""
    return [padded[n : n + width] for width in widths for n in range(len(padded) - width + 1)]


def _weighted(owners: Iterable[int], tokens: Iterable[list[str]], size: int) -> Sparse:
    """A unit row for each of `size` entities."""
    numbered: dict[str, int] = {}
    lists = [[numbered.setdefault(token, len(numbered)) for token in own] for own in tokens]
    rows = np.repeat(np.fromiter(owners, np.int64), np.fromiter(map(len, lists), np.int64))
    held = matrix(rows, np.fromiter((n for own in lists for n in own), np.int64), 1, (size, len(numbered) + 1))
    held.data = np.log1p(size / np.bincount(held.indices)[held.indices]).astype(np.float32)
    return unit_rows(held)
