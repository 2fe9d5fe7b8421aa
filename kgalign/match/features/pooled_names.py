"""Evidence from what all names of an entity mean together, for lists of names in different languages."""

from itertools import permutations

import numpy as np
import torch
from torch.nn.functional import normalize

from kgalign.data.arrays import Reals
from kgalign.match.blocking.index import Index
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.features.meaning import Meaning
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.store.state import State
from kgalign.text.ngrams import Tokens

MIN_NAMES_PER_ENTITY = 2  # Some graph must have this many on average.
SHARED_WORDS_OF_ONE_LANGUAGE = 0.5  # Two graphs with this share of their words in common count as one language.
SHARED_WORDS_OF_TWO_LANGUAGES = 0.25  # Short words and loanwords make up this share.
# Between two languages, these features' weights change by this much, which about halves those of the spelling.
CORRECTIONS = {
    "meaning margin": -2.2,
    "sounds": -1.3,
    "spelling": 2.1,
    "spelling margin": -1.3,
    "least coverage": -0.7,
    "most coverage": -1.7,
}


class Languages(State):
    differ: np.ndarray
    """From 0 for two graphs in one language to 1 for two in different ones, shape (graphs, graphs)."""


class PooledNames(EntityEvidence):
    """The margin of the mean vectors of two entities' names, as far as their graphs' languages differ.

    Within a language, one equal synonym settles a pair. Across languages no name is equal, the nearest of many is
    often near by accident, and the mean is the better guide. It takes over from the evidence of spelling.
    """

    label = "names"
    initial_weights = {"pooled margin": 7.7} | {f"{name} across languages": own for name, own in CORRECTIONS.items()}
    saved_as = Languages
    learned: Languages
    index: Index

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        if not Meaning.applies_to(entities) or entities.has_values or len(entities.graph.facts):
            return False
        names = np.bincount(entities.graphs[entities.names.index])
        return bool((names >= MIN_NAMES_PER_ENTITY * np.bincount(entities.graphs)).any())

    def __init__(self, entities: Entities, learned: Languages | None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned or Languages(differ=_language_differences(entities)), others)
        vectors = others.require(Meaning).vectors
        owners = torch.tensor(entities.names.index.to_numpy())
        pooled = normalize(torch.zeros(len(entities), vectors.shape[1]).index_add(0, owners, vectors))
        self.index = Index("pooled names", pooled, entities)

    def compute(self, pairs: Pairs, context: Context) -> Features:
        _, margins = self.index.compare(pairs.x, pairs.y)
        return {"pooled margin": margins * self._differ(pairs)}

    def combine(self, pairs: Pairs, features: Features) -> Features:
        differ = self._differ(pairs)
        return {f"{name} across languages": features[name] * differ for name in CORRECTIONS}

    def _differ(self, pairs: Pairs) -> Reals:
        return np.asarray(self.learned.differ[pairs.graphs[pairs.x], pairs.graphs[pairs.y]])


def _language_differences(entities: Entities) -> Reals:
    """Return the table of `Languages`, from the share of one graph's running words that the other has."""
    words = Tokens.of(name.split() for name in entities.normalised_names).matrix
    graphs = entities.graphs[entities.names.index]
    counts = [words[graphs == graph].sum(axis=0) for graph in range(len(entities.graph_names))]
    shares = np.eye(len(counts), dtype=np.float32)
    for a, b in permutations(range(len(counts)), 2):
        shares[a, b] = counts[a][counts[b] > 0].sum() / max(counts[a].sum(), 1)
    bounds = SHARED_WORDS_OF_TWO_LANGUAGES, SHARED_WORDS_OF_ONE_LANGUAGE
    return np.asarray(np.interp(np.maximum(shares, shares.T), bounds, (1, 0)), np.float32)
