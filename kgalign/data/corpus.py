"""Running text about the graphs, as a method sees it: which tokens stand near which."""

from dataclasses import dataclass, replace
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

    words: pd.DataFrame  # graph, word
    uses: Rows  # (tokens,)
    contexts: Counts  # (tokens, tokens): how often, and how close, two stand together
    lexicon: Rows  # (n, 2) tokens that the user gave as translations
    vectors: dict[str, NDArray[np.float32]]  # for a graph, a pretrained vector for each of its words, or zeros
    mentions: dict[str, dict[str, int]]  # for a graph, the counts that are reported

    def in_order(self, keys: Rows) -> "Corpus":
        """With the entities in the order of `keys`."""
        tokens = np.r_[keys, len(keys) + np.arange(len(self.words))]
        contexts = self.contexts[tokens][:, tokens]
        contexts.sort_indices()
        return replace(self, uses=self.uses[tokens], contexts=contexts)
