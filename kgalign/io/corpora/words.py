"""Files about words: lexicons, and vectors in word2vec's text format."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kgalign.data.errors import InputError
from kgalign.io.corpora.grounding import folded
from kgalign.io.streams.lines import lines
from kgalign.io.tables.fixed import read_pairs


def read_lexicon(path: Path, graphs: tuple[str, str], encoding: str) -> pd.DataFrame:
    """Return pairs of words that translate each other, in a column for each of `graphs`."""
    pairs = read_pairs(path, graphs, encoding)
    if pairs.empty:
        raise InputError(path, None, "the lexicon has no pairs of words")
    return pairs.map(folded)


def read_vectors(path: Path, words: list[str], encoding: str) -> NDArray[np.float32]:
    """Return a vector for each word, shape (words, dimensions), with zeros for a word that the file lacks.

    Of "Apple" and "apple" the first in the file counts, since that is the commoner.
    """
    unseen = {word: row for row, word in enumerate(words)}
    vectors = None
    for number, line in lines(path, encoding):
        word, _, rest = line.strip(" \t\n").replace("\t", " ").partition(" ")
        if not word:
            continue
        if vectors is None:
            is_header = word.isdigit() and rest.strip().isdigit()
            if is_header:
                continue
            vectors = np.zeros((len(words), len(_vector(path, number, rest))), np.float32)
        row = unseen.pop(folded(word), None)
        if row is not None:
            vectors[row] = _vector(path, number, rest, vectors.shape[1])
    if vectors is None or not vectors.any():
        raise InputError(path, None, "has a vector for no word of the corpus")
    return vectors


def _vector(path: Path, line: int, text: str, dimensions: int | None = None) -> NDArray[np.float32]:
    """Parse the numbers that follow a word. They must be finite, and as many as `dimensions` if that is known."""
    with suppress(ValueError):
        vector = np.array(text.split(), np.float32)
        if vector.size and np.isfinite(vector).all() and dimensions in (None, len(vector)):
            return vector
    numbers = f"{dimensions} numbers" if dimensions else "numbers"
    raise InputError(path, line, f"expected a word and {numbers}, as in word2vec's text format")
