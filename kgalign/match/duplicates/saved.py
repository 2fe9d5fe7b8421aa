"""What a run keeps of one graph's model of duplicates, for the entities that come later."""

from typing import Self

import numpy as np

from kgalign.data.arrays import even_sample
from kgalign.match.census import SavedCensus
from kgalign.match.duplicates.evidence import ComparedParts, ComparisonVector
from kgalign.match.duplicates.model import PairModel
from kgalign.match.duplicates.scoring import SetScorer
from kgalign.match.lookalikes.model import Lookalikes
from kgalign.match.pairs import Pairs
from kgalign.store.state import State

SAMPLED_ENTITIES = 50


class SavedPairModel(State):
    parts: ComparedParts
    rate: float
    m: list[np.ndarray]
    lookalikes: Lookalikes
    census: SavedCensus

    @classmethod
    def of(cls, model: PairModel) -> Self:
        """Keep a model. One that has met no probable pair gets a check for look-alikes with the assumed rates."""
        vector = model.vector
        entities = vector.entities
        # Comparing some entities with themselves shows every aspect, and has the census note all that is needed.
        holders = [own.values.left.holders[:1] for own in vector.of_values]
        rows = np.unique(np.concatenate([even_sample(len(entities), SAMPLED_ENTITIES), *holders]))
        pairs = Pairs(rows, rows, entities.graphs)
        SetScorer(model).pair_weights(rows, rows)
        observations = vector.observe(pairs)

        lookalikes = model.lookalikes
        if not lookalikes or not lookalikes.mixtures:
            parameters = entities.parameters.duplicates.lookalikes
            lookalikes = Lookalikes.fit(pairs, observations, np.zeros(len(rows)), np.zeros(len(rows), bool), parameters)
        census = entities.census_of_whole()
        return cls(parts=vector.parts, rate=model.rate, m=model.m, lookalikes=lookalikes, census=census)

    def restored(self, vector: ComparisonVector, min_rate: float = 0) -> PairModel:
        """Return the model for the comparisons of an excerpt."""
        return PairModel(vector, max(self.rate, min_rate), self.m, self.lookalikes)


class SavedGraph(State):
    """How the entities of one graph are compared with each other."""

    model: SavedPairModel | None
    """It is None if they have nothing to compare."""
    is_searched: bool
    """Whether the training looked for duplicates. If not, the model only serves lookups."""
    expects_duplicates: bool
    shared_rate: float
    """The prior odds that an entity is a further record of a thing, if several may share a partner, and else 0."""
