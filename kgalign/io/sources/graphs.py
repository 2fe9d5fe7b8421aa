"""Each graph's sources, read by their kind, and the links between the graphs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, permutations
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError, KgalignError
from kgalign.data.nodes import SCHEME, Nodes
from kgalign.data.progress import log
from kgalign.data.settings import Columns
from kgalign.data.vocabulary import is_blank
from kgalign.io.assemble import GraphParts, Part, Parts
from kgalign.io.folders import plain
from kgalign.io.links.ends import Side
from kgalign.io.links.known import LinksReader
from kgalign.io.links.stated import drop_same_as_values, stated_links
from kgalign.io.sources.discovery import source_files
from kgalign.io.sources.nodes import node_statements
from kgalign.io.sources.rdf.meaning import SAME_AS, SAME_RELATION, rdf_statements, sameness, unread_subjects
from kgalign.io.sources.rdf.triples import SYNTAXES, TripleReader
from kgalign.io.sources.statements import Statements, graph_parts, unnumbered
from kgalign.io.sources.tabular.reading import read_layouts, table_statements
from kgalign.io.streams.lines import stem_of, suffix_of
from kgalign.io.tables.table import named_columns


@dataclass(frozen=True)
class Sources:
    """The files and the nodes of one graph, and what the user states about their columns."""

    paths: Sequence[Path] = ()
    nodes: Nodes | None = None
    columns: Columns = field(default_factory=Columns)


def sources_of(
    graphs: Mapping[str, str | Path | Sequence[str | Path]],
    columns: Mapping[str, Columns],
    read_nodes: Callable[[Sequence[str]], Nodes],
) -> dict[str, Sources]:
    if strangers := [name for name in columns if name not in graphs]:
        raise KgalignError(f"columns are named for {strangers[0]!r}, and the graphs are {', '.join(graphs)}")
    found = {}
    for name, given in graphs.items():
        if not (listed := [given] if isinstance(given, str | Path) else given):
            raise KgalignError(f"the graph {name!r} has no source")
        labels = [text for text in listed if isinstance(text, str) and text.startswith(SCHEME)]
        nodes = read_nodes([label.removeprefix(SCHEME) for label in labels]) if labels else None
        paths = [Path(source).expanduser() for source in listed if source not in labels]
        found[name] = Sources(paths, nodes, columns.get(name, Columns()))
    return found


def read_sources(
    graphs: Mapping[str, Sources],
    links: Mapping[tuple[str, str], Path],
    encoding: str,
    skip_malformed: bool = False,
    min_confidence: float | None = None,
) -> Parts:
    """Read all graphs and their links. From `min_confidence` on, a links file's uncertain rows count as known."""
    for pair, path in links.items():
        if pair not in permutations(graphs, 2):
            raise InputError(path, None, f"{' and '.join(pair)} are not two of the graphs {', '.join(graphs)}")
    reading = _GraphReader(TripleReader(encoding, skip_malformed))
    parts = reading.parts
    for name, sources in graphs.items():
        parts.graphs[name] = reading.graph(name, sources)
    ids, relations = (
        {name: graph.ids(kind) for name, graph in parts.graphs.items()} for kind in ("entity", "relation")
    )
    places = {name: graph.facts.path for name, graph in parts.graphs.items()}
    known = LinksReader(encoding, min_confidence, parts.links_left_out)
    for pair, path in links.items():
        sides = [Side(name, parts.graphs[name].names(), [stem_of(own) for own in graphs[name].paths]) for name in pair]
        parts.links.append(known.read(path, sides, reading.rdf))
    for name in reading.in_rdf:
        drop_same_as_values(parts.graphs[name], [own for other, own in ids.items() if other != name])
    parts.links += stated_links({name: ids[name] for name in reading.in_rdf}, reading.same, places)
    parts.relation_links += stated_links({name: relations[name] for name in reading.in_rdf}, reading.same, places)
    for (a, left), (b, right) in combinations(reading.of_nodes.items(), 2):
        both = pd.concat({a: left, b: right}, axis=1, join="inner")  # a node that has a label of each graph
        parts.links.append(Part(places[b], unnumbered(both)))
    parts.skipped = reading.rdf.skipped
    return parts


class _GraphReader:
    def __init__(self, rdf: TripleReader) -> None:
        self.rdf, self.parts = rdf, Parts({})
        self.in_rdf: list[str] = []
        self.same: list[Part] = []
        self.of_nodes: dict[str, pd.Series] = {}

    def graph(self, name: str, sources: Sources) -> GraphParts:
        is_alone = len(sources.paths) == 1 and not sources.nodes and sources.columns == Columns()
        if is_alone and (folder := plain.read_graph(sources.paths[0], self.rdf.encoding)):
            return folder
        files = list(dict.fromkeys(file for path in sources.paths for file in source_files(path, self.rdf.encoding)))
        options, others = sources.columns, [file for file in files if suffix_of(file) not in SYNTAXES]
        layouts, of_admin = read_layouts(others, self.rdf.encoding, options)
        columns = [(layout.table.name, layout.table.filled_columns()) for layout in layouts]
        columns += [(table.name, [own.partition(":")[0] for own in table.columns]) for table in of_admin]
        if sources.nodes:
            properties = sources.nodes.properties["property"].unique().tolist()
            columns += [(label, properties) for label in sources.nodes.labels["chosen"].unique()]
        _check_columns(name, columns, options)
        found = self._triples(name, [file for file in files if suffix_of(file) in SYNTAXES])
        found += table_statements(layouts, of_admin, options)
        if sources.nodes:
            of_nodes, self.parts.origins[name], self.of_nodes[name] = node_statements(sources.nodes, options)
            found += of_nodes
        if not found:
            raise InputError(files[0], None, "holds no entity")
        return graph_parts(found)

    def _triples(self, name: str, files: list[Path]) -> list[Statements]:
        """Read the RDF files together, as one may declare the classes of another."""
        if not files:
            return []
        tables = {file: self.rdf.read(file, unread_subjects) for file in files}
        if empty := [file for file, triples in tables.items() if triples.empty]:
            raise InputError(empty[0], None, "holds no triples")
        self.in_rdf.append(name)
        self.same += [Part(file, sameness(triples, SAME_AS, SAME_RELATION)) for file, triples in tables.items()]
        found = rdf_statements(files[0], pd.concat(tables.values(), ignore_index=True))
        if found.entities.empty:
            raise InputError(files[0], None, "describes no entity; give a file of owl:sameAs alone with --links")
        if is_blank(found.entities["id"]).all():
            log.warning("%s: no entity has an IRI, and blank nodes are never linked; give each an id", files[0])
        found.readings = [found.readings[0]._replace(source=", ".join(file.name for file in files))]
        return [found]


def _check_columns(graph: str, tables: list[tuple[str, list[str]]], options: Columns) -> None:
    """Refuse a column that the user named and none of the graph's `tables`, each a name and its columns, fills."""
    for wanted in options.named():
        if not any(named_columns([wanted], name, columns) for name, columns in tables):
            known = list(dict.fromkeys(column for _, columns in tables for column in columns))
            listed = ", ".join(known[:30]) or "no table or nodes, and the option is not for RDF"
            raise KgalignError(f"{graph} has no column or property {wanted!r} with values; it has {listed}")
