"""Files about words: lexicons, and vectors in word2vec's text format."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kgalign.data.errors import InputError
from kgalign.io.corpora.grounding import folded
from kgalign.io.streams.lines import lines
from kgalign.io.tables.fixed import read_pairs


def read_lexicon(path: Path, graphs: tuple[str, str], encoding: str) -> pd.DataFrame:
    """Translations, in a column for each of `graphs`."""
    pairs = read_pairs(path, graphs, encoding)
    if pairs.empty:
        raise InputError(path, None, "the lexicon has no pairs of words")
    return pairs.map(folded)


def read_vectors(path: Path, words: list[str], encoding: str) -> NDArray[np.float32]:
    """(words, d), with zeros for a word that the file lacks. Of "Apple" and "apple" the first, the commoner, counts."""
    wanted, vectors = {word: row for row, word in enumerate(words)}, np.empty((0, 0), np.float32)
    for number, line in lines(path, encoding):
        word, _, rest = line.strip(" \t\n").replace("\t", " ").partition(" ")
        is_header = not vectors.size and word.isdigit() and rest.strip().isdigit()
        if not word or is_header or (vectors.size and folded(word) not in wanted):
            continue
        vector = _numbers(rest)
        if not vector.size or (vectors.size and len(vector) != vectors.shape[1]):
            count = f"{vectors.shape[1]} " * bool(vectors.size)
            raise InputError(path, number, f"expected a word and {count}numbers, as in word2vec's text format")
        if not vectors.size:
            vectors = np.zeros((len(words) + 1, len(vector)), np.float32)  # the last row takes an unwanted first word
        vectors[wanted.pop(folded(word), -1)] = vector
    if not vectors[:-1].any():
        raise InputError(path, None, "has a vector for no word of the corpus")
    return vectors[:-1]


def _numbers(text: str) -> NDArray[np.float32]:
    """Empty unless all are finite numbers."""
    try:
        numbers = np.array(text.split(), np.float32)
    except ValueError:
        return np.empty(0, np.float32)
    return numbers if np.isfinite(numbers).all() else numbers[:0]
