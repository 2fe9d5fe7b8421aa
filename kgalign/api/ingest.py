"""The API for bringing graphs in."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from kgalign.api.opening import AnyPath, connected
from kgalign.data.errors import KgalignError
from kgalign.data.nodes import Nodes
from kgalign.data.progress import log
from kgalign.data.results import Ingested
from kgalign.data.settings import Columns, Split
from kgalign.data.source import check_name
from kgalign.graphdb.server import Server


def ingest(
    path: AnyPath | None = None,
    *,
    name: str,
    graphs: Mapping[str, AnyPath | Sequence[AnyPath]] | None = None,
    links: Mapping[tuple[str, str], AnyPath] | None = None,
    columns: Mapping[str, Columns] | None = None,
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
    `links_min_confidence` on.
    """
    from kgalign.data.splits import hold_out
    from kgalign.graphdb.ingest import store_dataset
    from kgalign.graphdb.source_nodes import read_nodes
    from kgalign.io.assemble import assemble
    from kgalign.io.folders.any_layout import read_folder
    from kgalign.io.sources.graphs import read_sources, sources_of

    def nodes(labels: Sequence[str]) -> Nodes:
        with connected(server) as database:
            return read_nodes(database, labels)

    check_name(name)
    if links_min_confidence is not None and not 0 <= links_min_confidence <= 1:
        raise KgalignError("links_min_confidence must lie between 0 and 1")
    if path is not None and not (graphs or links or columns):
        parts = read_folder(Path(path), encoding, links_min_confidence)
    elif path is None and graphs:
        link_files = {pair: Path(file) for pair, file in (links or {}).items()}
        parts = read_sources(
            sources_of(graphs, columns or {}, nodes), link_files, encoding, skip_malformed, links_min_confidence
        )
    else:
        raise KgalignError("give either a folder, or --graph NAME=SOURCE for each graph and any --links")
    dataset, changed = hold_out(assemble(parts), split or Split()), False
    if not dry_run:
        with connected(server, writing=True) as database:
            changed = store_dataset(database, name, dataset, replace)
    name_sources = {key: graph.name_sources for key, graph in parts.graphs.items()}
    readings = {key: graph.readings for key, graph in parts.graphs.items()}
    done = Ingested.of(dataset, changed, name_sources, parts.skipped, readings, dict(parts.links_left_out))
    for graph, count in done.mostly_nameless.items():
        advice = "; if a column holds the names, say which with --name-column" * bool(graphs)
        log.warning("Most of %s has no name: %s entities%s", graph, f"{count:,}", advice)
    return done


def download(name: str, output: AnyPath | None = None, *, mirror: str | None = None) -> Path:
    """Fetch a public benchmark into a new folder, by default one of its name. `mirror` is the URL of a copy."""
    from kgalign.io.benchmarks.download import download

    return download(name, None if output is None else Path(output), mirror)
