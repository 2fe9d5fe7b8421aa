"""Evidence from all of two entities' attribute values together, whichever fields hold them."""

import numpy as np
import scipy.sparse as sp

from kgalign.data.arrays import Reals, Sparse, group_sums, symmetric_matrix, unique_pairs
from kgalign.data.dataset import Rows
from kgalign.match.adjacency import Adjacency
from kgalign.match.blocking.index import Index
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.match.values.descriptions import Descriptions, ValueModel
from kgalign.store.state import State


class Values(EntityEvidence):
    """The cosine of the words in two entities' descriptions, weighted by their rarity."""

    label = "values"
    initial_weights = {"values margin": 3.2}
    saved_as = ValueModel
    index: Index

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return entities.has_values

    def __init__(self, entities: Entities, learned: ValueModel | None, others: EvidenceCollection) -> None:
        self.descriptions = Descriptions(entities, learned)
        super().__init__(entities, self.descriptions.model, others)
        vectors, self.weights, self._name_shares = self.descriptions.vectors()
        self.index = Index("values", vectors, entities)

    def compute(self, pairs: Pairs, context: Context) -> Features:
        cosines, margins = self.index.compare(pairs.x, pairs.y)
        # Two names have evidence of their own, and must not count twice.
        beyond_names = 1 - self._name_shares[pairs.x] * self._name_shares[pairs.y]
        return {"values": cosines, "values margin": margins * beyond_names, "beyond names": beyond_names}


class PartRelations(State):
    relations: list[tuple[str, str]]
    """The graph and id of each relation that leads to parts, which means that few of its objects are shared."""


class Parts(EntityEvidence):
    """Whether one nameless entity is a whole and the other a part, as a work and its one record are.

    The two have the same values. What tells them apart is that a fact leads from the whole to the part.
    """

    label = "types"
    initial_weights = {"part and whole": -2}
    saved_as = PartRelations
    learned: PartRelations

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return Values.applies_to(entities)

    def __init__(self, entities: Entities, learned: PartRelations | None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned or _part_relations(entities), others)
        self._values = others.require(Values)
        adjacency = entities.adjacency
        is_object = np.isin(np.arange(len(entities)), adjacency.facts[:, 2])
        self._is_part = entities.is_nameless & is_object
        self._is_whole = entities.is_nameless & ~is_object & (adjacency.degree > 0)

    def compute(self, pairs: Pairs, context: Context) -> Features:
        return {"part and whole": self._are_part_and_whole(pairs.x, pairs.y)}

    def without_parts(self, adjacency: Adjacency) -> Adjacency:
        """Return the facts less those between a nameless entity and its parts.

        The two are matched by the same values, so their links must not prove each other.
        """
        entities = self.entities
        parameters = entities.parameters.values
        part_relations = set(self.learned.relations)
        leads_to_parts = np.array([relation in part_relations for relation in entities.relation_ids], bool)
        is_described = entities.is_nameless & (self._values.weights >= parameters.min_description_weight)
        facts = adjacency.facts
        is_inner = leads_to_parts[facts[:, 1]] & is_described[facts[:, ::2]].any(1)
        return adjacency.with_facts(facts[~is_inner]) if is_inner.any() else adjacency

    def links_to_learn_from(self, context: Context, round_number: int) -> Sparse:
        """Return the links so far. Before any is found, entities that are nearest by their values stand in."""
        if round_number > 0:
            return context.links
        index = self._values.index
        pairs = Pairs(*unique_pairs(*index.nearest), self.entities.graphs)
        cosines, margins = index.compare(pairs.x, pairs.y)
        penalties = self.entities.parameters.values.part_penalty * self._are_part_and_whole(pairs.x, pairs.y)
        kept = context.resolver.undisputed(pairs, cosines * (1 - penalties)) & (margins > 0)
        nearest = symmetric_matrix(pairs.x[kept], pairs.y[kept], margins[kept], len(self.entities))
        return sp.csr_array(context.links.maximum(nearest))

    def _are_part_and_whole(self, x: Rows, y: Rows) -> Reals:
        return np.asarray(self._is_part[x] & self._is_whole[y] | self._is_whole[x] & self._is_part[y], np.float32)


def _part_relations(entities: Entities) -> PartRelations:
    adjacency = entities.adjacency
    facts = group_sums(adjacency.role, None, adjacency.role_count)[::2]
    with_one_subject = group_sums(adjacency.role, adjacency.fan_in == 1, adjacency.role_count)[::2]
    leads_to_parts = with_one_subject >= entities.parameters.values.part_share * facts
    return PartRelations(relations=[entities.relation_ids[row] for row in np.flatnonzero(leads_to_parts)])
