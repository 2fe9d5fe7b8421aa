"""Adding, changing and deleting entities and facts of a dataset, and letting all that depends on them follow."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import pandas as pd

from kgalign.api.connection import choose_server, connect_to_write
from kgalign.api.given_data import check_links_min_confidence
from kgalign.api.merge import follow_update
from kgalign.api.relinking import Relinked, relink, run_to_update
from kgalign.api.update_sources import find_changes
from kgalign.api.updated import Updated, written_counts
from kgalign.data.changes import Changes
from kgalign.data.errors import KgalignError
from kgalign.data.merged import Published
from kgalign.data.results import Written
from kgalign.data.settings import Columns
from kgalign.data.source import check_name
from kgalign.graphdb import catalogue, decisions, following, verdicts
from kgalign.graphdb.database import Database, connect
from kgalign.graphdb.headers import Header
from kgalign.graphdb.server import Server
from kgalign.graphdb.updating import plan
from kgalign.graphdb.updating.plan import Plan
from kgalign.graphdb.updating.region import entity_region, pair_ends, relation_region
from kgalign.graphdb.writeback import LastWriteback, last_writeback, run_properties
from kgalign.io.sources.given import GivenLinks, GivenSource
from kgalign.reviews.decisions import evaluate_decisions
from kgalign.store.run import runs_folder, save_at_home
from kgalign.store.run_deletion import delete_earlier_updates
from kgalign.store.run_lookup import confirm_updates, pending_mark


def update(
    dataset: str,
    graphs: Mapping[str, GivenSource] | None = None,
    *,
    delete: Mapping[str, Any] | None = None,
    complete: str | Sequence[str] = (),
    links: Mapping[tuple[str, str], GivenLinks] | None = None,
    links_min_confidence: float | None = None,
    columns: Mapping[str, Columns] | None = None,
    encoding: str = "utf-8",
    dry_run: bool = False,
    server: Server | None = None,
) -> Updated:
    """Add or change the entities and facts of `graphs`, by id, and link them with the latest run's model.

    `delete` lists, for a graph, the entities or facts to delete. A graph in `complete` is given whole, so it loses what
    its sources lack. `links` are new known links. The sources, `columns` and `links_min_confidence` are as
    for `ingest`.
    Edges that were written back follow, and so does a merged graph on the same server. A `dry_run` changes nothing.
    """
    check_name(dataset)
    check_links_min_confidence(links_min_confidence)
    if not (graphs or delete or links or complete):
        raise KgalignError("say what to update: --graph NAME=SOURCE, --delete NAME=FILE or --links A,B=FILE")
    chosen = choose_server(server)
    with connect(chosen) if dry_run else connect_to_write(chosen) as database:
        catalogue.require(database, dataset)
        with nullcontext() if dry_run else database.exclusively(dataset):
            header = catalogue.require(database, dataset)
            changes = find_changes(
                database,
                header,
                graphs=graphs,
                delete=delete,
                complete=complete,
                links=links,
                links_min_confidence=links_min_confidence,
                columns=columns,
                encoding=encoding,
            )
            updated = Updated.of(changes) if changes.is_empty else _apply(database, header, changes, dry_run)
            if dry_run:
                return updated
            # A killed update may have left these undone, so they do not depend on any change.
            return replace(updated, merged=_finish(database, dataset))


def _finish(database: Database, name: str) -> Published | None:
    """Delete what the update has made needless, and let the merged graph follow."""
    catalogue.sweep(database, name)
    header = catalogue.require(database, name)
    written = last_writeback(database, header)
    delete_earlier_updates(header.source, written.run if written else None)
    confirm_updates(header.source)
    return follow_update(database, header)


def _apply(database: Database, header: Header, changes: Changes, dry_run: bool) -> Updated:
    """Work out all that follows from the changes, and only then store it."""
    written = last_writeback(database, header)
    if written and not changes.origins_after(header.origins):
        written = replace(written, options=replace(written.options, own_nodes=False))
    run = run_to_update(header.source, written)
    source = header.source.model_copy(update={"fingerprint": plan.fingerprint_afterwards(header, changes)})

    earlier_decisions = decisions.read(database, header.name)
    moves = following.trace_changes(database, header, changes)
    decided = following.moved(earlier_decisions, moves)
    known = None
    if len(decided) and (len(changes.links) or len(changes.deleted)):
        known = entity_region(database, header, changes, pair_ends(decided))
        decided = plan.with_known_links(decided, known)
    relinked = relink(run, changes, source, decided, known) if run else None

    needed = pd.concat([pair_ends(decided), relinked.part.entities]) if relinked else pair_ends(decided)
    writes_all = bool(written and relinked and not relinked.suffices_for(written))
    entities = entity_region(database, header, changes, None if writes_all else needed)
    planned = Plan(header, source, changes, entities, relation_region(database, header, changes), moves)
    planned.refuse_foreign_edges(database)

    updated = Updated.of(changes, evaluate_decisions(decided, entities.nodes))
    if relinked:
        updated = replace(updated, diff=relinked.diff(earlier_decisions), drift=relinked.drift)
    if dry_run:
        return updated
    if relinked is None:
        planned.commit(database, has_decisions=not decided.empty)
        return updated
    return replace(updated, run=relinked.run.manifest.id, written=_store(database, planned, relinked, written))


def _store(database: Database, planned: Plan, relinked: Relinked, written: LastWriteback | None) -> Written | None:
    """Save the run and commit the update, with the predicted edges if any have been `written` before."""
    manifest = relinked.run.manifest
    said = verdicts.read(database, manifest.source.name)
    edges = relinked.edges(written, planned.entities, planned.relations, said) if written else {}
    properties = run_properties(manifest, written.options) if written else None
    # The run names data that the dataset does not hold yet. The mark says so to a reader that cannot ask Neo4j.
    pending_mark(runs_folder(manifest.source) / manifest.id).touch()
    save_at_home(relinked.run)
    own_edges = planned.commit(database, not relinked.decisions.empty, edges, properties)
    return written_counts(manifest.id, edges, own_edges) if written else None
