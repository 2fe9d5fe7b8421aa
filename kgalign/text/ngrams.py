"""Texts as TF-IDF vectors of their n-grams or words, which need no text model."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import Reals, Sparse, unit_rows
from kgalign.data.dataset import Rows
from kgalign.store.state import State
from kgalign.text.literals import MAX_CHARACTERS, normalise_text
from kgalign.text.sounds import consonants


class Tokens(NamedTuple):
    """The tokens of some texts."""

    matrix: Sparse
    """1 where a text has a token, shape (texts, tokens)."""
    digests: np.ndarray
    """The digest of each column's token."""

    @classmethod
    def of(cls, tokens: Iterable[list[str]]) -> Self:
        column_of = defaultdict[str, int](count().__next__)
        column_of[""]  # Even texts with no tokens need one column.
        columns = array("i")
        ends = array("i", [0])
        for own in tokens:
            columns.extend(map(column_of.__getitem__, own))
            ends.append(len(columns))
        parts = np.ones(len(columns), np.float32), np.array(columns, np.int32), np.array(ends, np.int32)
        matrix = sp.csr_array(parts, shape=(len(ends) - 1, len(column_of)))
        matrix.sum_duplicates()
        matrix.data[:] = 1
        return cls(matrix, digests(list(column_of)))


class Keyed(State):
    """A table whose rows are known by the digests of some texts."""

    digests: np.ndarray

    def rows_of(self, wanted: np.ndarray) -> Rows:
        """Return the row of each digest, or -1."""
        return np.asarray(self._index.get_indexer(wanted), np.int64)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.digests)


class Vocabulary(Keyed):
    """How many of some documents hold each token."""

    frequencies: np.ndarray
    documents: int

    @classmethod
    def fit(cls, tokens: Tokens, uses: Rows | None = None, documents: int | None = None) -> Self:
        """Count the texts that hold each token. Where a text stands for several documents, `uses` says how many."""
        texts = tokens.matrix.shape[0]
        frequencies = tokens.matrix.T @ (np.ones(texts) if uses is None else uses)
        return cls(digests=tokens.digests, frequencies=frequencies.astype(np.int32), documents=documents or texts)

    def idf(self, tokens: Tokens) -> Reals:
        """Return the inverse document frequency of each column. A token that was never seen is as rare as any."""
        rows = self.rows_of(tokens.digests)
        frequencies = np.where(rows < 0, 1, self.frequencies[rows].clip(1))
        return np.asarray(np.log1p(self.documents / frequencies), np.float32)

    def vectors(self, tokens: Tokens) -> Sparse:
        """Return one L2-normalised row for each text, shape (texts, tokens)."""
        matrix = tokens.matrix
        return unit_rows(sp.csr_array((self.idf(tokens)[matrix.indices], matrix.indices, matrix.indptr), matrix.shape))


def digests(texts: Sequence[str] | np.ndarray) -> np.ndarray:
    """Return a 64-bit hash of each text. Runs store these, so the hash is part of their format."""
    return np.asarray(pd.util.hash_array(np.array(texts, np.object_), categorize=False))


def find_digests(known: np.ndarray, wanted: np.ndarray) -> Rows:
    """Return the position of each wanted digest among the known ones, or -1."""
    return np.asarray(pd.Index(known).get_indexer(wanted), np.int64)


def spelling_vectors(names: Iterable[str]) -> Sparse:
    """Return the TF-IDF vectors of the names' spelling, with the frequencies among these very names."""
    tokens = short_ngrams(map(normalise_text, names))
    return Vocabulary.fit(tokens).vectors(tokens)


def short_ngrams(normalised: Iterable[str]) -> Tokens:
    return Tokens.of(_ngrams(text, (2, 3)) for text in normalised)


def long_ngrams(normalised: Iterable[str]) -> Tokens:
    return Tokens.of(_ngrams(text, (4, 6)) for text in normalised)


def sounds(normalised: list[str]) -> Tokens:
    return Tokens.of(_ngrams(text, (2, 3, 4)) for text in consonants(normalised))


def numbers(normalised: Iterable[str]) -> Tokens:
    return Tokens.of(re.findall(r"\d+", text) for text in normalised)


def original_script(names: Iterable[str]) -> Tokens:
    """Return the words and the 1- to 3-grams of names as they are written, with no transliteration."""

    def tokens(name: str) -> list[str]:
        folded = unicodedata.normalize("NFKC", name[:MAX_CHARACTERS]).casefold()
        words = [f" {word} " for word in re.findall(r"\w+", folded)]
        return _ngrams(folded, (1, 2, 3)) + words

    return Tokens.of(map(tokens, names))


def _ngrams(text: str, widths: tuple[int, ...]) -> list[str]:
    padded = f" {text} " if text else ""
    return [padded[start : start + width] for width in widths for start in range(len(padded) - width + 1)]
