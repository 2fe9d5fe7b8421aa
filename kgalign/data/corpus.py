"""Running text about the graphs, as a method sees it: which tokens stand near which."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kgalign.data.dataset import Rows

Counts: TypeAlias = "csr_array[Any, tuple[int, int]]"


@dataclass(frozen=True)
class Corpus:
    """A token is an entity or a word. Entities keep their rows, and the words follow them."""

    words: pd.DataFrame
    """The `graph` and the `word` of each word token."""
    uses: Rows
    """How often each token occurs, shape (tokens,)."""
    following: Counts
    """How often, and how soon, the column's token comes after the row's, shape (tokens, tokens)."""
    co_mentions: Counts
    """How often two entities are mentioned together, however many words lie between, shape (entities, entities)."""
    lexicon: Rows
    """The pairs of tokens that the user gave as translations, shape (n, 2)."""
    vectors: dict[str, NDArray[np.float32]]
    """For a graph, the pretrained vector of each of its words, or zeros where a word has none."""
    mentions: dict[str, dict[str, int]]
    """For a graph, the counts of mentions that `evaluate` reports."""

    @cached_property
    def contexts(self) -> Counts:
        """How often, and how close, two tokens stand together in either order, shape (tokens, tokens)."""
        return csr_array(self.following + self.following.T)

    def in_order(self, rows: Rows) -> "Corpus":
        """Return the corpus with these `rows` of entities as its first tokens."""
        tokens = np.r_[rows, len(rows) + np.arange(len(self.words))]
        following = self.following[tokens][:, tokens]
        co_mentions = self.co_mentions[rows][:, rows]
        following.sort_indices()
        co_mentions.sort_indices()
        return replace(self, uses=self.uses[tokens], following=following, co_mentions=co_mentions)
