"""Each graph's sources, read by their kind, and the links between the graphs."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError, KgalignError
from kgalign.data.nodes import Nodes
from kgalign.data.progress import log
from kgalign.data.settings import Columns
from kgalign.data.vocabulary import is_blank
from kgalign.io.folders import plain
from kgalign.io.links.ends import Side
from kgalign.io.links.known import LinksReader
from kgalign.io.links.stated import drop_same_as_values, stated_links
from kgalign.io.parts import Part, Parts
from kgalign.io.sources.discovery import source_files
from kgalign.io.sources.given import Sources, sources_of
from kgalign.io.sources.nodes import node_statements
from kgalign.io.sources.rdf.meaning import EQUALITIES, pairs_related_by, rdf_statements, unread_subjects
from kgalign.io.sources.rdf.triples import SYNTAXES, TripleReader
from kgalign.io.sources.statements import Statements, graph_parts, unnumbered
from kgalign.io.sources.tabular.reading import GraphTables, TableReader, table_statements
from kgalign.io.streams.compression import suffix_of
from kgalign.io.tables.table import Table, named_columns

__all__ = ["Sources", "read_sources", "sources_of"]

MAX_LISTED_COLUMNS = 30


def read_sources(
    graphs: Mapping[str, Sources],
    links: Mapping[tuple[str, str], Path | Table],
    encoding: str,
    skip_malformed: bool = False,
    min_confidence: float | None = None,
) -> Parts:
    """Read all graphs and their links. From `min_confidence` on, a links file's uncertain rows count as known."""
    for pair, given in links.items():
        if pair not in product(graphs, graphs):
            path = given.path if isinstance(given, Table) else given
            raise InputError(path, None, f"{' and '.join(pair)} are not two of the graphs {', '.join(graphs)}")
    reader = _DatasetReader(TripleReader(encoding, skip_malformed))
    for name, sources in graphs.items():
        reader.add_graph(name, sources)
    parts = reader.parts
    links_reader = LinksReader(encoding, min_confidence, parts.links_left_out)
    for pair, given in links.items():
        sides = [Side(name, parts.graphs[name].entity_names(), graphs[name].names) for name in pair]
        parts.links += links_reader.read(given, sides, reader.rdf)
    reader.add_links_stated_in_rdf()
    reader.add_links_of_shared_nodes()
    parts.skipped = reader.rdf.skipped
    return parts


class _DatasetReader:
    """Reads one graph after another into `parts`, and keeps what their sources say about links between them."""

    def __init__(self, rdf: TripleReader) -> None:
        self.rdf = rdf
        self.parts = Parts({})
        self._rdf_graphs: list[str] = []
        self._same_as: list[Part] = []
        self._ids_of_nodes: dict[str, pd.Series] = {}

    def add_graph(self, name: str, sources: Sources) -> None:
        plain_graph = plain.read_graph(sources.paths[0], self.rdf.encoding) if sources.is_one_plain_path else None
        self.parts.graphs[name] = plain_graph or graph_parts(self._statements(name, sources))

    def add_links_stated_in_rdf(self) -> None:
        """Add the links that owl:sameAs, an equivalence of terms or a shared IRI state between RDF graphs."""
        if not self._rdf_graphs:
            return
        graphs = self.parts.graphs
        ids = {name: graph.entity_ids() for name, graph in graphs.items()}
        for name in self._rdf_graphs:
            drop_same_as_values(graphs[name], [ids[other] for other in graphs if other != name])
        places = {name: graph.facts.path for name, graph in graphs.items()}
        entity_ids = {name: ids[name] for name in self._rdf_graphs}
        relation_ids = {name: graphs[name].relation_ids() for name in self._rdf_graphs}
        self.parts.links += stated_links(entity_ids, self._same_as, places)
        self.parts.relation_links += stated_links(relation_ids, self._same_as, places)

    def add_links_of_shared_nodes(self) -> None:
        """Link the two entities of each Neo4j node that has a label of two graphs."""
        for (a, ids_in_a), (b, ids_in_b) in combinations(self._ids_of_nodes.items(), 2):
            shared = pd.concat({a: ids_in_a, b: ids_in_b}, axis=1, join="inner")
            self.parts.links.append(Part(self.parts.graphs[b].facts.path, unnumbered(shared)))

    def _statements(self, name: str, sources: Sources) -> list[Statements]:
        table_reader = TableReader(self.rdf.encoding, sources.columns)
        files = list(dict.fromkeys(file for path in sources.paths for file in source_files(path, table_reader)))
        tables = table_reader.read_graph([file for file in files if suffix_of(file) not in SYNTAXES], sources.tables)
        tables.layouts += sources.layouts
        _check_columns(name, _columns_by_table(tables, sources.nodes), sources.columns)
        found = self._rdf_statements(name, [file for file in files if suffix_of(file) in SYNTAXES])
        found += table_statements(tables, sources.columns)
        if sources.nodes:
            of_nodes, origin, ids = node_statements(sources.nodes, sources.columns)
            found += of_nodes
            self.parts.origins[name] = origin
            self._ids_of_nodes[name] = ids
        if not found:
            raise InputError(files[0] if files else sources.tables[0].path, None, "holds no entity")
        return found

    def _rdf_statements(self, name: str, files: list[Path]) -> list[Statements]:
        """Read the RDF files together, as one may declare the classes of another."""
        if not files:
            return []
        tables = {file: self.rdf.read(file, unread_subjects) for file in files}
        for file, triples in tables.items():
            if triples.empty:
                raise InputError(file, None, "holds no triples")
            self._same_as.append(Part(file, pairs_related_by(triples, *EQUALITIES)))
        self._rdf_graphs.append(name)
        found = rdf_statements(files[0], pd.concat(tables.values(), ignore_index=True))
        if found.entities.empty:
            raise InputError(files[0], None, "describes no entity; give a file of owl:sameAs alone with --links")
        if is_blank(found.entities["id"]).all():
            log.warning("%s: no entity has an IRI, and blank nodes are never linked; give each an id", files[0])
        found.readings = [found.readings[0]._replace(source=", ".join(file.name for file in files))]
        return [found]


def _columns_by_table(tables: GraphTables, nodes: Nodes | None) -> list[tuple[str, Sequence[str]]]:
    """Return the name and the columns of each table, and the label and the properties of any nodes."""
    columns: list[tuple[str, Sequence[str]]] = []
    columns += [(layout.table.name, layout.table.filled_columns) for layout in tables.layouts]
    columns += [(table.name, [column.partition(":")[0] for column in table.columns]) for table in tables.of_admin]
    if nodes:
        properties = nodes.properties["property"].unique().tolist()
        columns += [(label, properties) for label in nodes.labels["chosen"].unique()]
    return columns


def _check_columns(graph: str, tables: list[tuple[str, Sequence[str]]], options: Columns) -> None:
    """Refuse a column that the user named and none of the graph's `tables`, each a name and its columns, fills."""
    for wanted in options.named():
        if not any(named_columns([wanted], name, columns) for name, columns in tables):
            known = list(dict.fromkeys(column for _, columns in tables for column in columns))
            listed = ", ".join(known[:MAX_LISTED_COLUMNS]) or "no table or nodes, and the option is not for RDF"
            raise KgalignError(f"{graph} has no column or property {wanted!r} with values; it has {listed}")
