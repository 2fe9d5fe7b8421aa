"""Evidence from how names are spelled, after transliteration."""

from functools import partial

import numpy as np

from kgalign.compute.pair_products import PairCache, pair_products
from kgalign.match.blocking.index import Index, has_vector
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.store.state import State
from kgalign.text import ngrams
from kgalign.text.ngrams import Vocabulary


class SpellingModel(State):
    ngrams: Vocabulary
    long_ngrams: Vocabulary | None
    """Large graphs are searched by these."""


class Spelling(EntityEvidence):
    """The cosine of two names' character 2- and 3-grams, weighted by TF-IDF."""

    label = "names"
    initial_weights = {"spelling": -3.8, "spelling margin": 2.3}
    saved_as = SpellingModel
    learned: SpellingModel
    index: Index

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return entities.has_names

    def __init__(self, entities: Entities, learned: SpellingModel | None, others: EvidenceCollection) -> None:
        if learned:
            is_large = learned.long_ngrams is not None
        else:
            is_large = np.bincount(entities.graphs).max() > entities.parameters.names.long_ngrams_from
        tokens = ngrams.short_ngrams(entities.normalised_names)
        long_tokens = ngrams.long_ngrams(entities.normalised_names) if is_large else None
        if learned is None:
            long_vocabulary = Vocabulary.fit(long_tokens) if long_tokens else None
            learned = SpellingModel(ngrams=Vocabulary.fit(tokens), long_ngrams=long_vocabulary)
        super().__init__(entities, learned, others)

        self.vectors = learned.ngrams.vectors(tokens)
        """A unit row for each of `entities.names`."""
        self.digests = tokens.digests
        """The n-gram of each column."""
        keys = learned.long_ngrams.vectors(long_tokens) if learned.long_ngrams and long_tokens else None
        owners = entities.names.index.to_numpy()
        self.index = Index("spelling", self.vectors, entities, keys, owners)

    def compute(self, pairs: Pairs, context: Context) -> Features:
        cosines, margins = self.index.compare(pairs.x, pairs.y)
        return {"spelling": cosines, "spelling margin": margins}


class Sounds(EntityEvidence):
    """The cosine of two names' consonants, which outlast a way through another script."""

    label = "names"
    initial_weights = {"sounds": 2.4}
    saved_as = Vocabulary

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return entities.has_names

    def __init__(self, entities: Entities, learned: Vocabulary | None, others: EvidenceCollection) -> None:
        tokens = ngrams.sounds(entities.normalised_names[: len(entities)])
        learned = learned or Vocabulary.fit(tokens)
        super().__init__(entities, learned, others)
        self._cosines = PairCache(partial(pair_products, learned.vectors(tokens)))

    def compute(self, pairs: Pairs, context: Context) -> Features:
        return {"sounds": self._cosines(pairs.x, pairs.y)}


class Numbers(EntityEvidence):
    """The numbers in two names. They tell apart seasons, sequels and kings whose names are otherwise the same."""

    label = "names"
    initial_weights = {"numbers": 1.3, "numbers differ": -0.7}
    saved_as = Vocabulary

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return entities.has_names

    def __init__(self, entities: Entities, learned: Vocabulary | None, others: EvidenceCollection) -> None:
        tokens = ngrams.numbers(entities.normalised_names[: len(entities)])
        learned = learned or Vocabulary.fit(tokens)
        super().__init__(entities, learned, others)
        self._vectors = learned.vectors(tokens)

    def compute(self, pairs: Pairs, context: Context) -> Features:
        has_numbers = has_vector(self._vectors)
        cosines = pair_products(self._vectors, pairs.x, pairs.y)
        return {
            "numbers": cosines,
            "numbers differ": (has_numbers[pairs.x] & has_numbers[pairs.y]) * (1 - cosines),
            "one number": (has_numbers[pairs.x] ^ has_numbers[pairs.y]).astype(np.float32),
        }
