"""Bringing graphs in: from a user's sources into Neo4j, and from a public benchmark into a folder."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from kgalign.api.arguments import AnyPath
from kgalign.api.connection import choose_server, connect_to_write
from kgalign.api.given_data import check_links_min_confidence, dataset_of, summary_of
from kgalign.data.errors import KgalignError
from kgalign.data.nodes import Nodes
from kgalign.data.results import Ingested
from kgalign.data.rules.changes import with_stated
from kgalign.data.rules.lookup import ColumnLookup
from kgalign.data.rules.stated import Rules
from kgalign.data.settings import Columns, Split
from kgalign.data.source import check_name
from kgalign.graphdb.database import connect
from kgalign.graphdb.ingest import store_dataset
from kgalign.graphdb.server import Server
from kgalign.graphdb.source_nodes import read_nodes
from kgalign.io.folders.any_layout import read_folder
from kgalign.io.sources.given import GivenLinks, GivenSource, links_of, sources_of
from kgalign.io.sources.graphs import read_sources
from kgalign.store import files


def ingest(
    path: AnyPath | None = None,
    *,
    name: str,
    graphs: Mapping[str, GivenSource] | None = None,
    links: Mapping[tuple[str, str], GivenLinks] | None = None,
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

    A source is a file, a folder of files, "neo4j:LABEL", a frame, a networkx graph, a dictionary of related frames by
    their names, or a list of these. Links are a file, a frame or a list of pairs. Their uncertain rows count as known
    only from `links_min_confidence` on. `rules` are added to those that the dataset remembers.
    """
    check_name(name)
    check_links_min_confidence(links_min_confidence)
    # The server is chosen on first use, since a dry run on files must start none.
    chosen_server = cache(partial(choose_server, server))

    def nodes(labels: Sequence[str]) -> Nodes:
        with connect(chosen_server()) as database:
            return read_nodes(database, labels)

    if path is not None and not (graphs or links or columns):
        parts = read_folder(Path(path), encoding, links_min_confidence)
    elif path is None and graphs:
        sources = sources_of(graphs, columns or {}, nodes)
        parts = read_sources(sources, links_of(links), encoding, skip_malformed, links_min_confidence)
    else:
        raise KgalignError("give either a folder, or --graph NAME=SOURCE for each graph and any --links")
    dataset = dataset_of(parts, split or Split())
    if rules and dry_run:
        lookup = ColumnLookup.of_tables(dataset.entities, dataset.attributes, dataset.relations, dataset.headings)
        with_stated((), rules, lookup)

    changed = False
    if not dry_run:
        with connect_to_write(chosen_server()) as database:
            changed = store_dataset(database, name, dataset, replace, rules)

    advice = "; if a column holds the names, say which with --name-column" if graphs else ""
    return summary_of(dataset, parts, changed, advice)


def download(name: str, output: AnyPath | None = None, *, mirror: str | None = None) -> Path:
    """Fetch a public benchmark into a new folder, by default one of its name. `mirror` is the URL of a copy."""
    from kgalign.io.benchmarks.download import download

    files.tidy_home()
    return download(name, None if output is None else Path(output), mirror)
