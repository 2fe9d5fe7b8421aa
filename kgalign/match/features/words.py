"""Evidence from two names' words, compared one by one."""

from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.compute.pair_products import PairCache
from kgalign.data.arrays import NO_ROWS, Reals, Sparse, sparse_matrix
from kgalign.data.dataset import Rows
from kgalign.match.blocking.acronyms import acronym_pairs
from kgalign.match.blocking.candidates import Proposal
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.features.values import Values
from kgalign.match.lookalikes.aspects import Observations, name_observations
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.match.values.differences import TextDifference
from kgalign.match.values.names import NameWords

FLAGS = 3  # A row of a comparison begins with whether both have a name, both are unique, and either is common.
USUAL_REPEAT_RATE = 0.002  # The other evidence of names allows for this many namesakes.


class Words(EntityEvidence):
    """How far each name's words are found in the other name, or among the other entity's values.

    Only records are scored by this. In a graph of facts and names it would cost much and add little, so there it
    only serves the check for look-alikes.
    """

    label = "names"
    initial_weights = {
        "least coverage": 1.3,
        "most coverage": 3.2,
        "acronym": 3.9,
        "replaced word": -0.6,
        "replaced mark": -0.7,
        "replaced measure": -2.7,
        "repeated names": -0.7,
    }

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return entities.has_names

    def __init__(self, entities: Entities, learned: None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned, others)
        self.names = NameWords(entities)
        values = others.find(Values)
        self._is_scored = entities.are_records
        self._value_words = self._among_name_words(values.descriptions.own_words) if values else None
        shape = (FLAGS + len(TextDifference._fields),)
        self._candidates = PairCache(self._compare, shape)
        self._probable = PairCache(self._compare, shape, keeps_all=True)

    def propose(self, context: Context) -> Proposal:
        return self._acronyms if self._is_scored else (NO_ROWS, NO_ROWS)

    def compute(self, pairs: Pairs, context: Context) -> Features:
        if not self._is_scored:
            return {}
        difference = TextDifference(*self._candidates(pairs.x, pairs.y).T[FLAGS:])
        return {name.replace("_", " "): column for name, column in difference._asdict().items()}

    def combine(self, pairs: Pairs, features: Features) -> Features:
        """Where many names repeat, one that stands out is still a namesake's as often."""
        if not self._is_scored:
            return {}
        repeat_rates = np.minimum(self.names.repeat_rates[pairs.x], self.names.repeat_rates[pairs.y])
        return {"repeated names": features["spelling margin"].clip(0) * np.log1p(repeat_rates / USUAL_REPEAT_RATE)}

    def observe(self, pairs: Pairs, context: Context) -> Observations:
        are_named, are_unique, is_common, *columns = self._probable(pairs.x, pairs.y).T
        return name_observations("name", TextDifference(*columns), are_named, are_unique, is_common)

    def lacking(self, x: Rows, y: Rows) -> Sparse:
        """Return 1 for each word that only one of a pair's first names has, shape (pairs, words)."""
        shape = len(x), len(self.names.lists.words)
        left, right = self.names.lists.align(x, y)
        is_lacking = np.r_[left.agreement, right.agreement] == 0
        pair, word = np.r_[left.pair, right.pair], np.r_[left.word, right.word]
        return sp.csr_array(sparse_matrix(pair[is_lacking], word[is_lacking], 1, shape).sign())

    @cached_property
    def _acronyms(self) -> Proposal:
        x, y = acronym_pairs(self.names, self.entities.parameters.blocking)
        kept = self.entities.graphs[x] != self.entities.graphs[y]
        return x[kept], y[kept]

    def _among_name_words(self, table: pd.DataFrame) -> Sparse:
        """Turn a table of `entity` and `word` into a matrix (entities, words of names)."""
        words = self.names.lists.words
        columns = pd.Index(words).get_indexer(table["word"])
        entities = table["entity"].to_numpy()[columns >= 0]
        return sp.csr_array(sparse_matrix(entities, columns[columns >= 0], 1, (len(self.entities), len(words))).sign())

    def _compare(self, x: Rows, y: Rows) -> Reals:
        names = self.names
        pair, left, right, differences = names.closest(x, y, self._value_words)
        are_unique = names.is_unique[left] & names.is_unique[right]
        is_common = names.is_common[left] | names.is_common[right]
        table = np.zeros((len(x), FLAGS + differences.shape[1]), np.float32)
        table[pair] = np.column_stack([np.ones(len(pair)), are_unique, is_common, differences])
        return table
