"""What a corpus says of each entity: which others it is mentioned with, and which words stand around it."""

from itertools import combinations

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import Sparse, group_ranks, nonzeros, sparse_matrix
from kgalign.data.clusters import connected_clusters
from kgalign.data.corpus import Corpus
from kgalign.data.dataset import Rows
from kgalign.data.parameters.matching import CorpusParameters


def strongest_co_mentions(corpus: Corpus, count: int) -> Sparse:
    """Return the co-mentions that are among the `count` strongest of either entity, shape (entities, entities)."""
    strongest = _largest_with_ties(corpus.co_mentions, count)
    return sp.csr_array(strongest.maximum(strongest.T))


def word_profiles(corpus: Corpus, parameters: CorpusParameters) -> Sparse:
    """Return each entity's positive pointwise mutual information with the meanings that it is most tied to.

    A meaning is a word with its translations. One that only one graph's corpus has is left out.
    """
    entity_count = corpus.co_mentions.shape[0]
    meanings = _meanings(corpus)
    size = int(meanings.max(initial=0)) + 1
    graphs = pd.factorize(corpus.words["graph"])[0]
    is_shared = np.bincount(np.unique(np.c_[meanings, graphs], axis=0)[:, 0], minlength=size) > 1
    words = np.flatnonzero(is_shared[meanings])
    by_meaning = sparse_matrix(entity_count + words, meanings[words], 1, (len(corpus.uses), size))
    counts = sp.csr_array(corpus.contexts[:entity_count] @ by_meaning)
    entity, meaning, count = nonzeros(counts)
    expected = counts.sum(axis=1)[entity] * counts.sum(axis=0)[meaning] / max(count.sum(), 1)
    information = np.log(count / expected).clip(0) * np.sqrt(count)
    return _largest_with_ties(sparse_matrix(entity, meaning, information, counts.shape), parameters.max_words)


def _meanings(corpus: Corpus) -> Rows:
    """Label the words that mean the same. Two graphs with no usable translation are taken to share their language."""
    words = corpus.words.assign(row=np.arange(len(corpus.words)))
    translations = corpus.lexicon - corpus.co_mentions.shape[0]
    translated = {frozenset(pair) for pair in words["graph"].to_numpy()[translations].tolist()}
    pairs = [translations]
    for (a, left), (b, right) in combinations(words.groupby("graph"), 2):
        if frozenset((a, b)) not in translated:
            pairs.append(left.merge(right, on="word")[["row_x", "row_y"]].to_numpy())
    return connected_clusters(len(words), np.concatenate(pairs))


def _largest_with_ties(table: Sparse, count: int) -> Sparse:
    """Return the `count` largest cells of each row, and any as large as the last, so that no order breaks a tie."""
    rows, columns, values = nonzeros(table)
    is_last = group_ranks(rows, values) == count - 1
    bounds = np.zeros(table.shape[0])
    bounds[rows[is_last]] = values[is_last]
    kept = (values >= bounds[rows]) & (values > 0)
    return sparse_matrix(rows[kept], columns[kept], values[kept], table.shape)
