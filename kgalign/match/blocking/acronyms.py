"""Blocking by acronyms, which share no spelling with the names that they stand for."""

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows
from kgalign.data.parameters.matching import BlockingParameters
from kgalign.match.values.names import NameWords
from kgalign.text.word_classes import MINOR_WORDS

ACRONYM_LENGTHS = range(2, 8)


def acronym_pairs(names: NameWords, parameters: BlockingParameters) -> tuple[Rows, Rows]:
    """Return the pairs of entities in which one name begins with the initials of the other's first words."""
    short = [(row, words[0]) for row, words in enumerate(names.texts) if words and len(words[0]) in ACRONYM_LENGTHS]
    first_words = {word for _, word in short}
    long = [(row, acronym) for row, words in enumerate(names.texts) for acronym in acronyms(words) & first_words]
    left, right = (_selective(keys, parameters) for keys in (short, long))
    i, j = left.merge(right, on="acronym")[["row_x", "row_y"]].to_numpy(np.int64).T
    return names.owners[i], names.owners[j]


def acronyms(words: list[str]) -> set[str]:
    """Return the initials of the first two or more words, with and without the minor ones."""
    initials = "".join(word[0] for word in words), "".join(word[0] for word in words if word not in MINOR_WORDS)
    return {letters[:length] for letters in initials for length in ACRONYM_LENGTHS[: max(len(letters) - 1, 0)]}


def _selective(keys: list[tuple[int, str]], parameters: BlockingParameters) -> pd.DataFrame:
    table = pd.DataFrame(keys, columns=["row", "acronym"])
    return table[table.groupby("acronym")["row"].transform("size") <= parameters.max_acronym_frequency]
