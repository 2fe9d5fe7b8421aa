"""The words of all entities' names, and how often the names repeat."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from kgalign.data.arrays import (
    Reals,
    Sparse,
    column_pairs,
    decode_pairs,
    group_ranks,
    group_sums,
    pair_codes,
    sparse_matrix,
)
from kgalign.data.dataset import Rows
from kgalign.match.entities import Entities
from kgalign.match.values.alignment import WordLists
from kgalign.match.values.differences import Corpus, TextComparison, TextDifference
from kgalign.match.values.placeholders import are_placeholders
from kgalign.text.ngrams import digests
from kgalign.text.placeholders import is_placeholder
from kgalign.text.word_classes import FILLER_WORDS
from kgalign.text.words import split_words

MAX_COUNTED_WORDS = 4  # Names with more words repeat as often as those with this many.
ASSUMED_UNIQUE_NAMES = 20


class NameWords:
    """Each array has a row for each of `entities.names`, so the entities' first names come first."""

    def __init__(self, entities: Entities) -> None:
        census = entities.census
        names = entities.names.tolist()
        self.texts = [split_words(name) for name in names]
        self.lists = WordLists(self.texts, np.ones(len(self.texts), np.int64), census, "names")
        self.owners: Rows = entities.names.index.to_numpy()
        self.graphs = entities.graphs[self.owners]

        lengths = np.diff(self.lists.matrix.indptr)
        rows = np.flatnonzero(lengths)
        graphs = self.graphs[rows]
        keys = digests(
            [f"{graph} {''.join(self.texts[row])}" for graph, row in zip(graphs.tolist(), rows, strict=True)]
        )
        spellings, distinct = pd.factorize(keys)
        self.is_unique = np.zeros(len(self.texts), bool)
        """Whether no other entity of the graph has the name."""
        self.is_unique[rows] = census.counts("names", distinct, np.bincount(spellings))[spellings] == 1
        self.is_common = np.zeros(len(self.texts), bool)
        """Whether the name is a placeholder, by its frequency or by its words."""
        are_common = partial(are_placeholders, spellings, graphs, entities.parameters.values)
        self.is_common[rows] = census.marks("common names", len(rows), keys.take, are_common)
        self.is_common[rows] |= np.array([_is_filler(names[row], self.texts[row]) for row in rows.tolist()], bool)

        groups = self.graphs * (MAX_COUNTED_WORDS + 1) + lengths.clip(0, MAX_COUNTED_WORDS)
        self.repeat_rates = census.figure("repeated names", partial(self._repeat_rates, groups))[groups]
        """How many of the graph's names with as many words are not unique."""
        self._names_of = sparse_matrix(self.owners[rows], rows, 1, (len(entities), len(self.texts)))
        self._comparisons: dict[tuple[int, int], TextComparison] = {}

    def closest(self, x: Rows, y: Rows, value_words: Sparse | None) -> tuple[Rows, Rows, Rows, Reals]:
        """Compare the closest names of the pairs that have names. An entity's `value_words` count as in its name.

        Return the pair's index, the left name, the right name, and a table with the columns of TextDifference.
        """
        pair, left, right = column_pairs(self._names_of, x, y)
        table = np.empty((len(pair), len(TextDifference._fields)), np.float32)
        graph_pairs = pair_codes(self.graphs[left], self.graphs[right])
        for code in np.unique(graph_pairs):
            rows = np.flatnonzero(graph_pairs == code)
            graphs = map(int, decode_pairs(code))
            elsewhere = None if value_words is None else (value_words, x[pair[rows]], y[pair[rows]])
            table[rows] = self._comparison(*graphs).compare(left[rows], right[rows], elsewhere)
        is_best = group_ranks(pair, TextDifference(*table.T).least_coverage) == 0
        return pair[is_best], left[is_best], right[is_best], table[is_best]

    def _repeat_rates(self, groups: Rows) -> Reals:
        size = (self.graphs.max(initial=0) + 1) * (MAX_COUNTED_WORDS + 1)
        repeats = group_sums(groups, ~self.is_unique & ~self.is_common, size)
        return repeats / (group_sums(groups, None, size) + ASSUMED_UNIQUE_NAMES)

    def _comparison(self, left: int, right: int) -> TextComparison:
        if (left, right) not in self._comparisons:
            corpora = (Corpus(f"names in graph {graph}", 1.0 * (self.graphs == graph)) for graph in (left, right))
            self._comparisons[left, right] = TextComparison(self.lists, *corpora)
        return self._comparisons[left, right]


def _is_filler(name: str, words: Sequence[str]) -> bool:
    return FILLER_WORDS.issuperset(words) or is_placeholder(name, could_be_name=True)
