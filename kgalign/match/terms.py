"""Which entities are terms of an ontology, and which are instances."""

from enum import IntEnum

import numpy as np

from kgalign.data.arrays import Mask
from kgalign.data.dataset import Rows, TrainingGraph
from kgalign.data.vocabulary import CLASS_TYPES, CONCEPT, PROPERTY_TYPES, TYPE, is_iri


class Level(IntEnum):
    """What an entity is to an ontology."""

    UNKNOWN = 0
    """A table's row may stand for anything."""
    INSTANCE = 1
    CLASS = 2
    PROPERTY = 3
    CONCEPT = 4
    """A thesaurus's concept may stand for a class or for an instance."""


def entity_levels(graph: TrainingGraph) -> Rows:
    """Return each entity's Level. What has no term's type is an instance if its graph is RDF."""
    is_type = graph.attributes["attribute"] == TYPE
    levels = np.full(len(graph.entities), Level.UNKNOWN, np.int64)
    if not is_type.any() and graph.relations.empty:
        return levels
    types = graph.attributes[is_type]
    levels[types["entity"][types["value"] == CONCEPT]] = Level.CONCEPT
    levels[types["entity"][types["value"].isin(PROPERTY_TYPES)]] = Level.PROPERTY
    levels[types["entity"][types["value"].isin(CLASS_TYPES)]] = Level.CLASS

    graphs = graph.entities["graph"]
    with_iri_types = graphs.take(types["entity"][is_iri(types["value"])])
    with_iri_relations = graph.relations["graph"][is_iri(graph.relations["id"])]
    is_rdf = graphs.isin([*with_iri_types.unique(), *with_iri_relations.unique()]).to_numpy()
    levels[is_rdf & (levels == Level.UNKNOWN)] = Level.INSTANCE
    return levels


def are_comparable(first: Rows, second: Rows) -> Mask:
    """Return whether entities of these levels may be the same thing."""
    is_open = (first == Level.UNKNOWN) | (second == Level.UNKNOWN)
    has_concept = (first == Level.CONCEPT) | (second == Level.CONCEPT)
    has_property = (first == Level.PROPERTY) | (second == Level.PROPERTY)
    return np.asarray((first == second) | is_open | (has_concept & ~has_property))
