"""Each graph's sources, read by their kind, and the links between the graphs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, permutations
from pathlib import Path

import pandas as pd

from kgalign.core.errors import InputError, KgalignError
from kgalign.core.nodes import SCHEME, Nodes
from kgalign.core.progress import log
from kgalign.core.settings import Columns
from kgalign.readers import plain
from kgalign.readers.assemble import GraphParts, Part, Parts
from kgalign.readers.lines import suffix_of
from kgalign.readers.sources import admin
from kgalign.readers.sources.grid import DELIMITED, WORKBOOKS, file_of, read_grid
from kgalign.readers.sources.links import read_links, stated_links
from kgalign.readers.sources.nodes import node_statements
from kgalign.readers.sources.rdf import SAME_AS, SAME_RELATION, rdf_statements, sameness
from kgalign.readers.sources.records import find
from kgalign.readers.sources.statements import Statements, among, graph_parts, rows, unnumbered
from kgalign.readers.sources.tabular import table_statements
from kgalign.readers.sources.triples import SYNTAXES, TripleReader

UNREAD = (".xls", ".ods", ".numbers", ".json", ".jsonld", ".parquet", ".zip", ".pdf", ".docx")


@dataclass(frozen=True)
class Sources:
    """Of one graph."""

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
    graphs: Mapping[str, Sources], links: Mapping[tuple[str, str], Path], encoding: str, skip_malformed: bool = False
) -> Parts:
    for pair, path in links.items():
        if pair not in permutations(graphs, 2):
            raise InputError(path, None, f"{' and '.join(pair)} are not two of the graphs {', '.join(graphs)}")
    reading = _Reading(TripleReader(encoding, skip_malformed))
    parts = reading.parts
    for name, sources in graphs.items():
        parts.graphs[name] = reading.graph(name, sources)
    ids, relations = (
        {name: graph.ids(kind) for name, graph in parts.graphs.items()} for kind in ("entity", "relation")
    )
    places = {name: graph.facts.path for name, graph in parts.graphs.items()}
    parts.links += [read_links(path, {name: ids[name] for name in pair}, reading.rdf) for pair, path in links.items()]
    parts.links += stated_links({name: ids[name] for name in reading.in_rdf}, reading.same, places)
    parts.relation_links += stated_links({name: relations[name] for name in reading.in_rdf}, reading.same, places)
    for (a, left), (b, right) in combinations(reading.of_nodes.items(), 2):
        both = pd.concat({a: left, b: right}, axis=1, join="inner")  # a node that has a label of each graph
        parts.links.append(Part(places[b], unnumbered(both)))
    parts.skipped = reading.rdf.skipped
    return parts


class _Reading:
    def __init__(self, rdf: TripleReader) -> None:
        self.rdf, self.parts = rdf, Parts({})
        self.in_rdf: list[str] = []
        self.same: list[Part] = []
        self.of_nodes: dict[str, pd.Series] = {}

    def graph(self, name: str, sources: Sources) -> GraphParts:
        if len(sources.paths) == 1 and (folder := plain.read_graph(sources.paths[0], self.rdf.encoding)):
            return folder
        files = list(dict.fromkeys(file for path in sources.paths for file in _files(path)))
        found = self._triples(name, [file for file in files if suffix_of(file) in SYNTAXES])
        found += self._tables([file for file in files if suffix_of(file) not in SYNTAXES], sources.columns)
        if sources.nodes:
            of_nodes, self.parts.origins[name], self.of_nodes[name] = node_statements(sources.nodes, sources.columns)
            found += of_nodes
        _check_columns(name, found, sources.columns)
        return graph_parts(found)

    def _triples(self, name: str, files: list[Path]) -> list[Statements]:
        """Together, as one file may declare the classes of another."""
        if not files:
            return []
        tables = {file: self.rdf.read(file) for file in files}
        if empty := [file for file, triples in tables.items() if triples.empty]:
            raise InputError(empty[0], None, "holds no triples")
        self.in_rdf.append(name)
        self.same += [Part(file, sameness(triples, SAME_AS, SAME_RELATION)) for file, triples in tables.items()]
        found = rdf_statements(files[0], pd.concat(tables.values(), ignore_index=True))
        if found.entities.empty:
            raise InputError(files[0], None, "describes no entity; give a file of owl:sameAs alone with --links")
        return [found]

    def _tables(self, files: list[Path], columns: Columns) -> list[Statements]:
        grids, found, wide = [read_grid(file, self.rdf.encoding) for file in files], [], []
        for grid in grids:
            if not grid.rows:
                raise InputError(grid.path, None, "the file is empty")
            if admin.header_row(grid) is None:
                statements, is_wide = table_statements(grid, columns)
                if statements.ids().empty:
                    raise InputError(grid.path, None, "has no rows below its header")
                found.append(statements)
                wide += [statements] * is_wide
        of_admin = admin.admin_statements(grids, columns)
        _refuse_shared_ids(wide + of_admin)
        return found + of_admin


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        if not file_of(path)[0].exists():
            raise InputError(path, None, f"no such file; nodes of Neo4j are named as {SCHEME}LABEL")
        if (suffix := suffix_of(path)) in UNREAD:
            raise InputError(path, None, f"kgalign reads no {suffix} files; save it as CSV, xlsx or RDF")
        return [path]
    found = plain.visible_files(path)
    files = [file for file in found if suffix_of(file) in (*SYNTAXES, *DELIMITED, *WORKBOOKS)]
    for file in sorted(set(found) - set(files)):
        log.warning("Not reading %s: it is neither RDF nor a table", file)
    if not files:
        raise InputError(path, None, "the folder holds no RDF and no table")
    return files


def _refuse_shared_ids(tables: list[Statements]) -> None:
    """Two tables that are both numbered from 1 would otherwise be mixed into one."""
    for first, second in combinations(tables, 2):
        if (shared := among(second.entities["id"], first.entities["id"])).any():
            cause = f"the id {second.entities['id'][shared.idxmax()]!r} is in {first.path.name} too"
            raise InputError(second.path, shared.idxmax(), f"{cause}; the tables of a graph need ids of their own")


def _check_columns(graph: str, found: list[Statements], columns: Columns) -> None:
    tables = [rows(["field"])["field"], *(own.facts["relation"] for own in found)]
    tables += [table["attribute"] for own in found for table in (own.names, own.values)]
    fields = pd.concat(tables).unique().tolist()
    for wanted in filter(None, (columns.name, *columns.relations)):
        if not find(wanted, fields):
            raise KgalignError(f"{graph} has no values in a column {wanted!r}; it has {', '.join(fields[:30])}")
