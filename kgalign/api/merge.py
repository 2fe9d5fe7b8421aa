"""Merging a dataset's graphs into one, as files or in Neo4j."""

import json
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from kgalign.api.arguments import AnyPath
from kgalign.api.connection import choose_server, connect_to_write
from kgalign.api.dataset import OpenDataset
from kgalign.data.errors import KgalignError
from kgalign.data.merged import Published, no_history
from kgalign.data.progress import log
from kgalign.data.source import check_name
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.graphdb.merged import publishing
from kgalign.graphdb.merged.header import read_header
from kgalign.graphdb.merged.prefix import check_prefix, possible_prefixes
from kgalign.graphdb.server import Server
from kgalign.io.merged.neo4j_admin import save_for_import
from kgalign.io.merged.tables import save_tables
from kgalign.results.merge import Choices, Merged, Sources, merge_graphs
from kgalign.results.merge.ids import check_same_data, combined_history
from kgalign.store import files
from kgalign.store.merged_ids import load_history, save_history
from kgalign.store.run_lookup import present_run

FORMATS = ("tsv", "parquet", "neo4j-admin")


def merge(
    dataset: str,
    output: AnyPath | None = None,
    format: str = "tsv",
    *,
    to_neo4j: bool | Server = False,
    to_database: str | None = None,
    prefix: str | None = None,
    choose: Mapping[str, str] | None = None,
    rename: Mapping[str, str] | None = None,
    facts: int | None = None,
    min_confidence: float | None = None,
    run: AnyPath | None = None,
    server: Server | None = None,
) -> Merged:
    """Write the graphs as one: to the new folder `output`, to Neo4j, or to both.

    `to_neo4j` is True for the dataset's own server, or another one, and `to_database` names another database there.
    `prefix` stands before every label and edge type in Neo4j. By default it is that of the last merge, and for a first
    one "Merged_" if the database holds nodes of yours, and else empty.
    `choose` gives a property, or "*", one of the rules "graph:NAME", "commonest", "newest", "newest:PROPERTY" and
    "all". `rename` gives labels and edge types other names. `facts` and `min_confidence` are as for `writeback`.
    """
    _check_destinations(output, format, to_neo4j, to_database, prefix)
    opened = OpenDataset(dataset, choose_server(server), run)
    options = {"choose": choose, "rename": rename, "facts": facts, "min_confidence": min_confidence}
    with connect_to_write(_target(to_neo4j, to_database, server)) if to_neo4j else nullcontext() as target:
        return _merge(opened, options, target, prefix, output, format)


def follow_update(database: Database, header: Header) -> Published | None:
    """Merge again, with the same options, if this database's merged graph is behind a run that an update has saved."""
    publishing.finish(database, header.name)
    earlier = read_header(database, header.name)
    run = present_run(header.source) if earlier else None
    if not (earlier and run and run.lineage) or earlier.run == run.id:
        return None
    try:
        opened = OpenDataset(header.name, database.server)
        return _merge(opened, json.loads(earlier.options), database, earlier.prefix).published
    except KgalignError as error:
        raise KgalignError(
            f"the update of {header.name!r} is stored, but its merged graph could not follow: {error}. "
            "Once that is mended, the same update or `kgalign merge --to-neo4j` finishes it"
        ) from error


def _merge(
    opened: OpenDataset,
    options: dict[str, Any],
    target: Database | None,
    prefix: str | None,
    output: AnyPath | None = None,
    format: str = "tsv",
) -> Merged:
    """Merge with the `options` that a merged graph stores: `choose`, `rename`, `facts` and `min_confidence`."""
    dataset = opened.name
    choices = Choices(options["choose"] or {}, opened.header.graphs)
    sources = _read_sources(opened)
    predictions = opened.predictions_to_merge(options["facts"], options["min_confidence"])

    with ExitStack() as stack:
        in_target = no_history()
        if target:
            stack.enter_context(target.exclusively(dataset))
            # An update that came first has merged newer data already.
            opened.require_unchanged()
            in_target = publishing.stored_history(target, dataset)
        at_home = load_history(opened.header.source)
        check_same_data(in_target, at_home, opened.run.entities, dataset)
        history = combined_history(in_target, at_home)
        prefixes = possible_prefixes(target, dataset, prefix)
        merged = merge_graphs(sources, predictions, history, choices, options["rename"] or {}, prefixes)

        if output is not None:
            # The folder appears only once the merge into Neo4j has succeeded too.
            _save(merged, stack.enter_context(files.atomically(Path(output))), format)
        if target:
            stored = json.dumps(options, default=dict)
            published = publishing.publish(target, dataset, merged.graph, prefix, opened.run.manifest.id, stored)
            merged = replace(merged, published=published)
        save_history(opened.header.source, merged.graph.history)
    return merged


def remove_merged(dataset: str, *, database: str | None = None, server: Server | None = None) -> None:
    """Delete the merged graph that `merge` wrote to this server and database. The dataset need not be there.

    This is refused while the merged graph has an edge, a label or a property that kgalign did not make.
    """
    check_name(dataset)
    with connect_to_write(_target(True, database, server)) as target:
        publishing.remove(target, dataset)


def _check_destinations(
    output: AnyPath | None, format: str, to_neo4j: bool | Server, to_database: str | None, prefix: str | None
) -> None:
    if format not in FORMATS:
        raise KgalignError(f"the format is {format!r}, expected one of {', '.join(FORMATS)}")
    if not isinstance(to_neo4j, bool | Server):
        raise KgalignError("to_neo4j must be True, False or a kgalign.Server")
    if output is None and not to_neo4j:
        raise KgalignError("say where the merged graph is to go: --output FOLDER, --to-neo4j, or both")
    if not to_neo4j and (to_database is not None or prefix is not None):
        raise KgalignError("--to-database and --prefix are for --to-neo4j")
    if output is not None:
        files.require_vacant(Path(output))
    check_prefix(prefix or "")


def _target(to_neo4j: bool | Server, database: str | None, server: Server | None) -> Server:
    target = to_neo4j if isinstance(to_neo4j, Server) else choose_server(server)
    return replace(target, database=database) if database else target


def _read_sources(opened: OpenDataset) -> Sources:
    header = opened.header
    with opened.reader() as reader:
        attributes = reader.attributes()
        details = reader.details()
        held_out = reader.held_out()
    if held_out_facts := len(held_out.validation_facts) + len(held_out.test_facts):
        log.warning("The %s facts that the ingest held out are not merged", f"{held_out_facts:,}")
    if header.details is None:
        log.warning(
            "%s is stored without its values' types and edges' properties; ingest --replace adds them", header.name
        )
    return Sources(opened.run, header.graphs, attributes, details, header.column_rules, list(header.origins))


def _save(merged: Merged, folder: Path, format: str) -> None:
    if format == "neo4j-admin":
        save_for_import(merged.graph, folder)
    else:
        save_tables(merged.files(), merged.nodes, folder, format)
