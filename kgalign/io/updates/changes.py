"""From an update's sources and the stored graphs to its `Changes`."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from kgalign.data.changes import FACTS, IDS, LINKS, NAMED, PROPERTIES, VALUES, Changes
from kgalign.data.dataset import VALUE_TYPES, empty_table
from kgalign.data.nodes import Origin
from kgalign.data.rules.headings import Headings
from kgalign.data.settings import Columns
from kgalign.data.stored_graph import StoredGraph
from kgalign.io.assemble import numbered_edges
from kgalign.io.sources.given import Sources
from kgalign.io.sources.rdf.triples import TripleReader
from kgalign.io.tables.table import Table
from kgalign.io.updates import links
from kgalign.io.updates.deletions import add_deletions
from kgalign.io.updates.descriptions import GraphInput
from kgalign.io.updates.difference import GraphChanges, difference
from kgalign.io.updates.pending import PendingGraph
from kgalign.io.updates.reading import UpdateReader
from kgalign.io.updates.value_types import types_after


@dataclass(frozen=True)
class StoredDataset:
    graphs: Mapping[str, StoredGraph]
    headings: Mapping[str, Headings]
    origins: Mapping[str, Origin]
    value_types: pd.DataFrame


@dataclass(frozen=True)
class Update:
    """What the user gives, by the names of the dataset's graphs."""

    sources: Mapping[str, Sources]
    labels: Mapping[str, Collection[str]]
    """The labels whose nodes were asked for. The sources have those of the graph's other labels too."""
    deletions: Mapping[str, object]
    complete: Collection[str]
    links: Mapping[tuple[str, str], Path | Table]
    columns: Mapping[str, Columns]
    encoding: str
    links_min_confidence: float | None = None


def changes_of(update: Update, stored: StoredDataset) -> Changes:
    graphs = {
        name: PendingGraph(graph, stored.headings.get(name, Headings()), GraphInput(is_whole=name in update.complete))
        for name, graph in sorted(stored.graphs.items())
    }
    dropped_origins = {name for name in stored.origins if name in update.complete and not update.sources[name].nodes}
    kept_origins = {name: own for name, own in stored.origins.items() if name not in dropped_origins}
    reader = UpdateReader(TripleReader(update.encoding), kept_origins)
    for name, sources in update.sources.items():
        reader.read(graphs[name], sources, update.labels.get(name, ()))
    for name, source in update.deletions.items():
        add_deletions(graphs[name], source, update.columns.get(name, Columns()), update.encoding)
    with_rdf = {
        name: pending for name, pending in graphs.items() if name in reader.rdf_graphs or _has_rdf(pending.headings)
    }
    stated = reader.links
    if reader.rdf_graphs and len(graphs) > 1:
        stated += links.links_in_rdf(graphs, list(with_rdf), reader.same_as)
    found = {name: difference(pending) for name, pending in graphs.items()}
    stated += links.links_in_files(graphs, found, update.links, reader.rdf, update.links_min_confidence)

    entities = [(name, *item) for name, own in found.items() for item in sorted(own.entities.items())]
    origins = {name: pending.given.origin for name, pending in graphs.items() if pending.given.origin}
    return Changes(
        entities=_table(((name, own, entity.name) for name, own, entity in entities), NAMED),
        attributes=_table(((row, *own) for row, (*_, entity) in enumerate(entities) for own in entity.values), VALUES),
        deleted=_table(((name, gone) for name, own in found.items() for gone in own.deleted), IDS),
        relations=_table(((name, *item) for name, own in found.items() for item in own.relations.items()), NAMED),
        added_facts=_table(((name, *fact) for name, own in found.items() for fact in own.added_facts), FACTS),
        deleted_facts=_table(((name, *fact) for name, own in found.items() for fact in own.deleted_facts), FACTS),
        revised_facts=_table(((name, *fact) for name, own in found.items() for fact in own.revised_facts), FACTS),
        fact_properties=_fact_properties(found),
        deleted_relations=_table(((name, gone) for name, own in found.items() for gone in own.deleted_relations), IDS),
        links=_table(links.new_links(graphs, found, stated), LINKS),
        relation_links=_table(set(links.relation_links_in_rdf(with_rdf, found, reader.same_as)), LINKS),
        added_count=sum(own.added_count for own in found.values()),
        gone_count=sum(own.gone_count for own in found.values()),
        value_types=_value_types(graphs, found, stored.value_types),
        headings={name: own for name, own in reader.headings.items() if own != graphs[name].headings},
        origins={name: own for name, own in origins.items() if own != stored.origins.get(name)},
        dropped_origins=tuple(sorted(dropped_origins)),
    )


def _has_rdf(headings: Headings) -> bool:
    """Say whether a graph came from RDF. Where its tables are not remembered, one with no column of ids may have."""
    return any(shape.kind == "rdf" for shape in headings.tables) if headings.tables else not headings.ids


def _table(rows: Iterable[tuple[object, ...]], columns: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(sorted(rows), columns=list(columns)).astype(columns)


def _fact_properties(found: Mapping[str, GraphChanges]) -> pd.DataFrame:
    """Return the properties of the added and the revised facts, with their edges numbered as an ingest does."""
    facts = [(name, *item) for name, own in found.items() for item in (own.added_facts | own.revised_facts).items()]
    edges = [(number, edge) for number, (*_, properties) in enumerate(facts) for edge in properties]
    rows = [(number, edge, *value) for edge, (number, values) in enumerate(edges) for value in values]
    if not rows:
        return empty_table(PROPERTIES)
    table = _table(rows, {"fact": "int64", "edge": "int64", "attribute": "str", "value": "str"})
    numbered = numbered_edges(np.column_stack([table["fact"]] * 3), table)
    cells = zip(*(numbered[column].tolist() for column in ("subject", "edge", "attribute", "value")), strict=True)
    return _table(((facts[number][0], *facts[number][1], *rest) for number, *rest in cells), PROPERTIES)


def _value_types(graphs: links.Graphs, found: Mapping[str, GraphChanges], before: pd.DataFrame) -> pd.DataFrame | None:
    rows_before = set(map(tuple, before[list(VALUE_TYPES)].to_numpy().tolist()))
    rows = set()
    for name, pending in graphs.items():
        own = {(owner, attribute): stored for graph, owner, attribute, stored in rows_before if graph == name}
        rows |= {(name, *key, after) for key, after in types_after(pending, found[name], own).items()}
    return None if rows == rows_before else _table(rows, VALUE_TYPES)
