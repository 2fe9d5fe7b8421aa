"""Evidence from two entities' types: whether those hold the same things."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import Reals, column_pairs, group_maxima, group_ranks, sparse_matrix, values_at
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import TYPE, ending
from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence, key_matrix
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.features.values import Parts
from kgalign.match.lookalikes.aspects import Aspect, Observation, Observations
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features
from kgalign.store.state import State
from kgalign.text.ngrams import digests

MAX_FITTING_CLASH = 0.5


class EntityType(NamedTuple):
    """A type of one graph. One that is not stated is named by the id of a relation, or is "" for none."""

    graph: int
    is_stated: bool
    name: str


class TypeModel(State):
    universal: list[tuple[int, str]]
    """The graph and value of each type that all entities of that graph had. It would make any two entities fit."""
    types: list[EntityType]
    links: sp.csr_array
    """The expected number of links between the members of two types."""
    totals: np.ndarray
    """The expected number of links from a type's members into each graph, shape (types, graphs)."""


class Types(EntityEvidence):
    """From 0 for types whose linked members are mostly linked to each other, to 1 for those that never are.

    An entity with neither type nor name is typed by the commonest relation that leads to it.
    """

    label = "types"
    initial_weights = {"types clash": -3.7}
    saved_as = TypeModel
    learned: TypeModel

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return bool(len(entities.graph.attributes))

    def __init__(self, entities: Entities, learned: TypeModel | None, others: EvidenceCollection) -> None:
        super().__init__(entities, learned, others)
        self._parts = others.find(Parts)
        self._universal = learned.universal if learned else _universal_types(entities)
        typed = _entity_types(entities, self._universal)
        numbers, types = pd.MultiIndex.from_frame(typed[list(EntityType._fields)]).factorize()
        self._types = [EntityType(int(graph), bool(is_stated), name) for graph, is_stated, name in types]
        self._sizes = entities.census.counts("types", digests(list(map(str, self._types))), np.bincount(numbers))
        members = typed["entity"].to_numpy()
        kept = group_ranks(members, -self._sizes[numbers].astype(float)) < entities.parameters.types.max_types
        self._members = sp.csr_array(sparse_matrix(members[kept], numbers[kept], 1, (len(entities), len(types))).sign())

        table = pd.DataFrame(self._types, columns=EntityType._fields)
        self._graphs = table["graph"].to_numpy(np.int64)
        # Only stated types can have one name in two graphs.
        self._names = np.where(table["is_stated"], table["name"].factorize()[0], -1 - table.index)
        stated = {own for own in [*self._types, *(learned.types if learned else [])] if own.is_stated}
        graph_counts = Counter(own.name for own in stated)
        self._has_namesake = np.array([own.is_stated and graph_counts[own.name] > 1 for own in self._types], bool)

    def fit(self, context: Context, round_number: int, rng: np.random.Generator) -> None:
        entities = self.entities
        links = self._parts.links_to_learn_from(context, round_number) if self._parts else context.links
        from_types = self._members.T @ links
        graphs = sparse_matrix(np.arange(len(entities)), entities.graphs, 1, (len(entities), len(entities.graph_names)))
        self.learned = TypeModel(
            universal=self._universal,
            types=self._types,
            links=sp.csr_array(from_types @ self._members),
            totals=(from_types @ graphs).toarray(),
        )

    def compute(self, pairs: Pairs, context: Context) -> Features:
        return {"types clash": self._clash(pairs)}

    def observe(self, pairs: Pairs, context: Context) -> Observations:
        """Two stated types differ if another graph has a type of each name, or if their members are seldom linked."""
        pair, a, b = column_pairs(self._members, pairs.x, pairs.y)
        is_stated = np.array([own.is_stated for own in self._types], bool)
        are_stated = group_maxima(pair, 1.0 * (is_stated[a] & is_stated[b]), len(pairs))
        share_name = group_maxima(pair, 1.0 * (self._names[a] == self._names[b]), len(pairs))
        have_namesakes = group_maxima(pair, 1.0 * (self._has_namesake[a] & self._has_namesake[b]), len(pairs))
        have_none = group_maxima(pair, 1.0 * (~self._has_namesake[a] & ~self._has_namesake[b]), len(pairs))
        differs = are_stated * (1 - share_name) * np.maximum(have_namesakes, self._clash(pairs) > MAX_FITTING_CLASH)
        agrees = are_stated * np.maximum(share_name, have_none) * (1 - differs)
        return {Aspect("type", "variant"): Observation(are_stated, agrees, differs, np.zeros(len(pairs)))}

    def _clash(self, pairs: Pairs) -> Reals:
        saved = key_matrix(self._types, self.learned.types)
        links = sp.csr_array(saved @ self.learned.links @ saved.T)
        assumed = self.entities.parameters.types.same_name_share * self._sizes
        totals = saved @ self.learned.totals + (assumed * self._has_namesake)[:, None]

        pair, a, b = column_pairs(self._members, pairs.x, pairs.y)
        between = values_at(links, a, b) + np.minimum(assumed[a], assumed[b]) * (self._names[a] == self._names[b])
        of_a, of_b = totals[a, self._graphs[b]], totals[b, self._graphs[a]]
        cosine = (between + 1) / np.sqrt((of_a + 1) * (of_b + 1))
        # A small type that lies within a large one fits it too, by half.
        containment = (between + 0.5) / (np.minimum(of_a, of_b) + 2)
        fit = group_maxima(pair, np.maximum(cosine, containment / 2).clip(0, 1), len(pairs))
        is_typed = np.diff(self._members.indptr) > 0
        return np.asarray((is_typed[pairs.x] & is_typed[pairs.y]) * (1 - np.sqrt(fit)))


def _entity_types(entities: Entities, universal: list[tuple[int, str]]) -> pd.DataFrame:
    """Return a table with `entity` and the columns of EntityType. A universal type counts only if it is alone."""
    stated = _stated_types(entities)
    is_universal = pd.Series(pd.MultiIndex.from_frame(stated[["graph", "value"]]).isin(universal), stated.index)
    has_another = (~is_universal).groupby(stated["entity"]).transform("any")
    stated = stated[~(is_universal & has_another)]
    names = ending(stated["value"]).str.casefold()
    untyped = np.setdiff1d(np.flatnonzero(entities.is_nameless), stated["entity"])
    relation_ids = np.array([*entities.graph.relations["id"], ""], np.object_)
    implied = relation_ids[_commonest_incoming_relations(entities)[untyped]]
    table = pd.DataFrame({"entity": np.r_[stated["entity"], untyped], "name": np.r_[names.to_numpy(object), implied]})
    return table.assign(graph=entities.graphs[table["entity"]], is_stated=table.index < len(stated))


def _stated_types(entities: Entities) -> pd.DataFrame:
    attributes = entities.graph.attributes
    stated = attributes[attributes["attribute"] == TYPE]
    return stated.assign(graph=entities.graphs[stated["entity"]])


def _universal_types(entities: Entities) -> list[tuple[int, str]]:
    graph_sizes = np.bincount(entities.graphs)
    sizes = _stated_types(entities).groupby(["graph", "value"]).size()
    return [(int(graph), value) for (graph, value), size in sizes.items() if size == graph_sizes[graph]]


def _commonest_incoming_relations(entities: Entities) -> Rows:
    """Return, for each entity, the relation with most facts of which it is an object, or -1."""
    adjacency = entities.adjacency
    is_incoming = adjacency.role % 2 == 1
    objects, roles = adjacency.source[is_incoming], adjacency.role[is_incoming]
    is_commonest = group_ranks(objects, np.bincount(adjacency.role)[roles].astype(float)) == 0
    relations = np.full(len(entities), -1)
    relations[objects[is_commonest]] = roles[is_commonest] // 2
    return relations
