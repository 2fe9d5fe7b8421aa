"""Evidence from the words that reviewers have shown to matter, or not to, where only one name has them."""

import numpy as np

from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence, key_matrix
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.features.words import Words
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.store.state import State


class WordWeights(State):
    weights: dict[str, float] = {}
    """What a word adds to the log-odds of a pair in which only one name has it."""


class DecidedWords(EntityEvidence):
    """The summed weights of the words that one name lacks. `kgalign.match.feedback` learns those weights."""

    label = "decisions"
    initial_weights = {"decided words": 1}
    saved_as = WordWeights
    learned: WordWeights

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return Words.applies_to(entities) and entities.are_records

    def __init__(self, entities: Entities, learned: WordWeights | None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned or WordWeights(), others)
        self.words = others.require(Words)

    def compute(self, pairs: Pairs, context: Context) -> Features:
        weights = self.learned.weights
        if not weights:
            return {"decided words": np.zeros(len(pairs), np.float32)}
        by_word = key_matrix(self.words.names.lists.words.tolist(), list(weights)) @ np.array(list(weights.values()))
        return {"decided words": self.words.lacking(pairs.x, pairs.y) @ by_word}
