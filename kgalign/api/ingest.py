"""Bringing graphs in: from a user's sources into Neo4j, and from a public benchmark into a folder."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from kgalign.api.arguments import AnyPath
from kgalign.api.connection import choose_server, connect_to_write
from kgalign.data.errors import KgalignError
from kgalign.data.nodes import Nodes
from kgalign.data.progress import log
from kgalign.data.results import Ingested
from kgalign.data.rules.changes import with_stated
from kgalign.data.rules.headings import Headings
from kgalign.data.rules.lookup import ColumnLookup
from kgalign.data.rules.stated import Rules
from kgalign.data.settings import Columns, Split
from kgalign.data.source import check_name
from kgalign.data.splits import hold_out
from kgalign.graphdb.database import connect
from kgalign.graphdb.ingest import store_dataset
from kgalign.graphdb.server import Server
from kgalign.graphdb.source_nodes import read_nodes
from kgalign.io.assemble import assemble
from kgalign.io.folders.any_layout import read_folder
from kgalign.io.parts import GraphParts
from kgalign.io.sources.graphs import read_sources, sources_of
from kgalign.store import files


def ingest(
    path: AnyPath | None = None,
    *,
    name: str,
    graphs: Mapping[str, AnyPath | Sequence[AnyPath]] | None = None,
    links: Mapping[tuple[str, str], AnyPath] | None = None,
    columns: Mapping[str, Columns] | None = None,
    rules: Rules | None = None,
    split: Split | None = None,
    encoding: str = "utf-8",
    skip_malformed: bool = False,
    links_min_confidence: float | None = None,
    replace: bool = False,
    dry_run: bool = False,
    server: Server | None = None,
) -> Ingested:
    """Load a folder, or the sources of `graphs` and their `links`. All are checked before anything is written.

    A source is a file, a folder of files, or "neo4j:LABEL". A links file's uncertain rows count as known only from
    `links_min_confidence` on. `rules` are added to those that the dataset remembers.
    """
    check_name(name)
    if links_min_confidence is not None and not 0 <= links_min_confidence <= 1:
        raise KgalignError("links_min_confidence must lie between 0 and 1")
    # The server is chosen on first use, since a dry run on files must start none.
    chosen_server = cache(partial(choose_server, server))

    def nodes(labels: Sequence[str]) -> Nodes:
        with connect(chosen_server()) as database:
            return read_nodes(database, labels)

    if path is not None and not (graphs or links or columns):
        parts = read_folder(Path(path), encoding, links_min_confidence)
    elif path is None and graphs:
        sources = sources_of(graphs, columns or {}, nodes)
        link_files = {pair: Path(file) for pair, file in (links or {}).items()}
        parts = read_sources(sources, link_files, encoding, skip_malformed, links_min_confidence)
    else:
        raise KgalignError("give either a folder, or --graph NAME=SOURCE for each graph and any --links")
    dataset = hold_out(assemble(parts), split or Split())
    dataset = dataclasses.replace(dataset, headings={key: _headings(graph) for key, graph in parts.graphs.items()})
    if rules and dry_run:
        lookup = ColumnLookup.of_tables(dataset.entities, dataset.attributes, dataset.relations, dataset.headings)
        with_stated((), rules, lookup)

    changed = False
    if not dry_run:
        with connect_to_write(chosen_server()) as database:
            changed = store_dataset(database, name, dataset, replace, rules)

    name_sources = {key: graph.name_sources for key, graph in parts.graphs.items()}
    readings = {key: graph.readings for key, graph in parts.graphs.items()}
    summary = Ingested.of(dataset, changed, name_sources, parts.skipped, readings, dict(parts.links_left_out))
    advice = "; if a column holds the names, say which with --name-column" if graphs else ""
    for graph, count in summary.mostly_nameless.items():
        log.warning("Most of %s has no name: %s entities%s", graph, f"{count:,}", advice)
    return summary


def _headings(graph: GraphParts) -> Headings:
    notes = [note for reading in graph.readings if reading.kind == "entities" for note in reading.notes]
    return Headings.from_ingest(notes, list(graph.name_sources))


def download(name: str, output: AnyPath | None = None, *, mirror: str | None = None) -> Path:
    """Fetch a public benchmark into a new folder, by default one of its name. `mirror` is the URL of a copy."""
    from kgalign.io.benchmarks.download import download

    files.tidy_home()
    return download(name, None if output is None else Path(output), mirror)
