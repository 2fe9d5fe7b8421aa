"""One graph out of several: a node for each cluster of entities, with one value for each property, and its edges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from kgalign.data.dataset import NO_PAIRS
from kgalign.data.merged import PropertyGraph, Published
from kgalign.data.notebook import Overview, Shown
from kgalign.data.results import Predictions
from kgalign.results.merge import tables
from kgalign.results.merge.choice import Choices
from kgalign.results.merge.conflicts import conflicts
from kgalign.results.merge.crosswalk import crosswalk_of
from kgalign.results.merge.edges import merge_edges
from kgalign.results.merge.ids import continue_ids, former_ids
from kgalign.results.merge.naming import labels_and_types
from kgalign.results.merge.nodes import merge_nodes
from kgalign.results.merge.sources import Sources

__all__ = ["Choices", "Merged", "Sources", "merge_graphs"]


@dataclass(frozen=True, repr=False)
class Merged(Shown):
    """A merged graph. The crosswalk has each source's id, with the id of its cluster as `class`."""

    entities: pd.DataFrame
    relations: pd.DataFrame
    crosswalk: pd.DataFrame
    facts: pd.DataFrame
    attributes: pd.DataFrame
    conflicts: pd.DataFrame
    properties: pd.DataFrame
    """For each attribute of each graph, the property that it became, with that property's type and rule."""
    provenance: pd.DataFrame
    """Every value of a node or an edge as its source wrote it, and whether it was chosen."""
    former_ids: pd.DataFrame
    """Where each id of an earlier merge leads, if its cluster has joined another, split or gone."""
    graph: PropertyGraph
    published: Published | None = None
    """What was written to Neo4j, if anything."""

    @property
    def nodes(self) -> dict[str, pd.DataFrame]:
        """A wide table for each label, with a typed column for each property."""
        return tables.wide_nodes(self.graph)

    @property
    def edges(self) -> pd.DataFrame:
        """The edges as one wide table."""
        return tables.wide_edges(self.graph)

    def overview(self) -> Overview:
        figures = {"nodes": len(self.graph.nodes), "edges": len(self.graph.edges), "conflicts": len(self.conflicts)}
        return Overview("Merged", figures, {"Entities": self.entities, "Properties": self.properties})

    def files(self) -> dict[str, pd.DataFrame]:
        """Return every table but those of `nodes`, by the name of its file."""
        long_tables = {name: table for name, table in vars(self).items() if isinstance(table, pd.DataFrame)}
        return long_tables | {"edges": self.edges}


def merge_graphs(
    sources: Sources,
    predictions: Predictions,
    history: pd.DataFrame,
    choices: Choices,
    renames: Mapping[str, str],
    prefixes: Sequence[str] = (),
) -> Merged:
    """Merge a run's graphs. Clusters keep the ids in the `history`.

    The `renames` are for labels and edge types, which may be named with one of the `prefixes` before them.
    """
    run = sources.run
    graphs = sources.graphs
    may_conflict = not run.manifest.has_confidences
    entities = crosswalk_of("entity", run.entities, predictions.entity_links, graphs, run.rejected, may_conflict)
    relations = crosswalk_of("relation", run.relations, predictions.relation_links, graphs, NO_PAIRS, may_conflict)
    entities["class"], history = continue_ids(entities, history)
    former = former_ids(history)

    labels, types = labels_and_types(sources, entities, relations, renames, prefixes)
    nodes, node_values = merge_nodes(sources, entities, labels, former, choices)
    facts = tables.fact_table(run.facts, predictions.facts, entities, relations)
    edges, edge_values = merge_edges(sources, entities, types, predictions.facts, choices)
    properties = tables.property_table(node_values, edge_values)
    choices.check(properties)
    return Merged(
        entities=tables.entity_table(entities, nodes),
        relations=tables.relation_table(relations),
        crosswalk=tables.crosswalk_table(entities, relations),
        facts=facts,
        attributes=tables.attribute_table(sources.attributes, entities),
        conflicts=conflicts(entities, relations, run.facts, node_values),
        properties=properties,
        provenance=tables.provenance_table(node_values, edge_values),
        former_ids=former,
        graph=PropertyGraph(nodes, edges, history),
    )
