"""An inverted index of one graph's entities. A search reads only the postings of its own tokens."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from kgalign.compute.sparse_search import largest_products
from kgalign.data.arrays import NO_ROWS, Reals, Sparse, group_maxima, group_sums, unit_rows
from kgalign.data.dataset import Rows
from kgalign.match.census import find_sorted
from kgalign.store.state import State
from kgalign.text.ngrams import Tokens


class Documents(NamedTuple):
    """Some entities, each with any number of texts."""

    texts: Sparse
    """1 where an entity has a text, shape (entities, texts)."""
    tokens: Tokens

    def vectors(self, idf: Reals) -> Sparse:
        """Return a row of each entity's tokens, in which a text weighs as much as its rarest token, however long."""
        matrix = self.tokens.matrix
        size = matrix.shape[0]
        texts = np.arange(size).repeat(np.diff(matrix.indptr))
        weights = idf[matrix.indices]
        scales = group_maxima(texts, weights, size) / np.sqrt(group_sums(texts, weights**2, size)).clip(1e-9)
        cells = (weights * scales[texts]).astype(np.float32)
        return sp.csr_array(self.texts @ sp.csr_array((cells, matrix.indices, matrix.indptr), matrix.shape))


class Postings(State):
    digests: np.ndarray
    """The tokens, sorted."""
    frequencies: np.ndarray
    """How many entities had each token when it was first indexed."""
    matrix: sp.csr_array
    """The entities' unit vectors as columns, shape (tokens, entities). Too frequent a token has an empty row."""

    @classmethod
    def of(cls, documents: Documents, max_frequency: int) -> Self:
        nothing = cls(
            digests=np.empty(0, np.uint64), frequencies=np.empty(0, np.int32), matrix=sp.csr_array((0, 0), dtype="f")
        )
        size = documents.texts.shape[0]
        return nothing.revised(NO_ROWS, size, np.arange(size), documents, max_frequency)

    def nearest(self, documents: Documents, k: int) -> tuple[Rows, Rows]:
        """Return the position of each document with each of its k nearest entities."""
        positions, is_known = find_sorted(self.digests, documents.tokens.digests)
        frequencies = np.ones(len(positions))
        frequencies[is_known] = self.frequencies[positions[is_known]]
        queries = documents.vectors(_idf(frequencies, self.matrix.shape[1]))[:, is_known]
        postings = self.matrix[positions[is_known]]
        if not queries.nnz or not postings.nnz:
            return NO_ROWS, NO_ROWS
        return largest_products(queries, postings, k, threads=1)

    def revised(self, moved: Rows, size: int, rows: Rows, documents: Documents, max_frequency: int) -> Self:
        """Return the index of `size` entities, with the `documents` at these `rows`.

        `moved` has the new row of each entity that is indexed already, or -1 to take it out.
        """
        order = np.argsort(documents.tokens.digests)
        tokens = documents.tokens.digests[order]
        counts = np.bincount((documents.texts @ documents.tokens.matrix).indices, minlength=len(order))[order]
        positions, is_known = find_sorted(self.digests, tokens)
        inserted = positions[~is_known]
        digests = np.insert(self.digests, inserted, tokens[~is_known])
        frequencies = np.insert(self.frequencies, inserted, counts[~is_known].clip(1))

        token_rows = digests.searchsorted(documents.tokens.digests)
        added = unit_rows(documents.vectors(_idf(frequencies[token_rows], size))).tocoo()
        is_kept = frequencies[token_rows[added.col]] <= max_frequency
        cells = token_rows[added.col[is_kept]].astype(np.int32), rows[added.row[is_kept]].astype(np.int32)
        shape = len(digests), size
        matrix = self._moved(moved, inserted, shape) + sp.csr_array((added.data[is_kept], cells), shape)
        return type(self)(digests=digests, frequencies=frequencies, matrix=sp.csr_array(matrix))

    def _moved(self, moved: Rows, inserted: Rows, shape: tuple[int, int]) -> Sparse:
        """Return the matrix with its columns `moved`, and with empty rows `inserted`."""
        columns = moved.astype(np.int32)[self.matrix.indices]
        starts = np.insert(self.matrix.indptr, inserted, self.matrix.indptr[inserted])
        matrix = sp.csr_array((self.matrix.data * (columns >= 0), columns.clip(0), starts), shape)
        matrix.eliminate_zeros()
        return matrix


def _idf(frequencies: np.ndarray, size: int) -> Reals:
    return np.asarray(np.log1p(size / frequencies), np.float32)
