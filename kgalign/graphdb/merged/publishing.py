"""Putting a merged graph in the place of the last one, or removing it, whole or not at all.

Only what differs is written, in one transaction if the server allows it. Otherwise the new graph goes into the journal
first, and one small transaction on the header commits it. Whoever then finds the header switching works out what is
still different, so a killed merge can always be finished.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import pandas as pd
from neo4j.exceptions import ClientError, TransientError

from kgalign.data.errors import KgalignError, ServerError
from kgalign.data.merged import HISTORY, PropertyGraph, Published
from kgalign.data.progress import log
from kgalign.graphdb import journal
from kgalign.graphdb.batching import SingleTransaction, Writer
from kgalign.graphdb.database import Database, Transaction
from kgalign.graphdb.merged import additions, changes
from kgalign.graphdb.merged.changes import Changes
from kgalign.graphdb.merged.header import MergeHeader, all_headers, read_header
from kgalign.graphdb.merged.prefix import check_unused, default_prefix
from kgalign.graphdb.merged.rows import RETIRED, GraphRows
from kgalign.graphdb.retries import TooLarge

# An application reads a merged graph by labels that cannot be staged, so this is far more than for other changes.
ONE_TRANSACTION = 250_000


class _RolledBack(Exception):
    """This ends a transaction that was only a trial."""


def stored_history(database: Database, name: str) -> pd.DataFrame:
    """Return the columns HISTORY of the merged graph, once it is whole."""
    finish(database, name)
    records = database.read("merge/history", dataset=name)
    return pd.DataFrame([tuple(record) for record in records], columns=HISTORY, dtype=object)


def publish(
    database: Database, name: str, graph: PropertyGraph, prefix: str | None, run: str, options: str
) -> Published:
    """Replace the merged graph of this name. The caller holds the lock, and made the graph from `stored_history`."""
    earlier = read_header(database, name)
    header = MergeHeader(dataset=name, run=run, options=options)
    header.prefix = default_prefix(database, earlier) if prefix is None else prefix
    rows = GraphRows.of(graph, header.prefix)
    header = _describing(header, rows)
    if prefix is None:
        check_unused(database, header)
    switching = header.model_copy(update={"state": "switching"})
    if earlier:
        switching.labels = sorted({*header.labels, *earlier.labels})
        switching.keys = sorted({*header.keys, *earlier.keys})
    needed = Changes.towards(database, name, rows)
    additions.check_replaceable(database, name, needed.old_edges)

    def switch(writer: Writer) -> None:
        needed.write(writer, switching)
        _save(writer, header)

    writer = Writer(database)
    journal.clear(writer, _journal_name(name))
    if not _at_once(database, switch, len(needed)):
        _check_can_finish(database, switching, needed)
        journal.save(writer, _journal_name(name), rows.as_tables())
        _save(writer, switching)
        switch(writer)
        journal.clear(writer, _journal_name(name))
    counts = Counter(label for labels in rows.nodes["labels"] for label in labels if label != RETIRED)
    changed_edges = len(needed.new_edges) + len(needed.old_edges)
    return Published(str(database.server), header.prefix, dict(counts.most_common()), len(needed.nodes), changed_edges)


def remove(database: Database, name: str) -> None:
    """Delete the merged graph of this name, in whatever state it is, and what a killed merge has staged."""
    with database.exclusively(name):
        header = read_header(database, name)
        if header is None:
            journal.clear(Writer(database), _journal_name(name))
            others = ", ".join(sorted(all_headers(database)))
            raise KgalignError(
                f"{database.server} has no merged graph {name!r}" + (f"; it has {others}" if others else "")
            )
        edges = changes.stored_edges(database, name)
        additions.check_removable(database, header, edges)

        def delete(writer: Writer) -> None:
            _save(writer, header.model_copy(update={"state": "removing"}))
            changes.delete_edges(writer, edges)
            writer.exhaust("merge/delete_nodes", dataset=name)
            journal.clear(writer, _journal_name(name))
            writer.write("merge/delete_header", dataset=name)

        if not _at_once(database, delete, len(edges)):
            delete(Writer(database))


def finish(database: Database, name: str) -> None:
    """Wait for the command that is changing this merged graph, and finish its change if that command has died."""
    with database.exclusively(name):
        header = read_header(database, name)
        if header is None or header.state == "ready":
            return
        log.info("Finishing the change to the merged graph %s that another command began", name)
        if header.state == "removing":
            remove(database, name)
            return
        writer = Writer(database)
        rows = GraphRows.from_tables(journal.load(database, _journal_name(name)))
        Changes.towards(database, name, rows).write(writer, header)
        _save(writer, _describing(header, rows))
        journal.clear(writer, _journal_name(name))


def finish_all(database: Database) -> None:
    """Make every merged graph of the database whole, or warn that this command cannot."""
    for name, header in all_headers(database).items():
        if header.state != "ready":
            try:
                finish(database, name)
            except (KgalignError, ClientError, TransientError) as error:
                log.warning("The merged graph %s is not whole, and this command cannot finish it: %s", name, error)


def _journal_name(name: str) -> str:
    return f"{name}\tmerged"


def _describing(header: MergeHeader, rows: GraphRows) -> MergeHeader:
    """Return the header as it is once the database holds these rows."""
    return header.model_copy(update={"state": "ready", "labels": rows.labels, "types": rows.types, "keys": rows.keys})


def _save(writer: Writer, header: MergeHeader) -> None:
    writer.write("merge/save_header", header=header.model_dump())


def _at_once(database: Database, work: Callable[[Writer], None], rows: int) -> bool:
    """Do the work in one transaction, and return whether there was room for that."""
    if rows <= ONE_TRANSACTION:
        with suppress(TooLarge):
            database.atomically(lambda transaction: work(SingleTransaction(database, transaction, ONE_TRANSACTION)))
            return True
    return False


def _check_can_finish(database: Database, header: MergeHeader, needed: Changes) -> None:
    """Refuse a change in batches that a user's constraint, or the size of its largest node, could stop halfway."""
    if found := database.read("merge/constraints", names=header.labels + header.types):
        raise ServerError(
            f"this merge is too large for one transaction, and your constraint {found[0]['name']} could stop it "
            "halfway, so nothing was changed; drop the constraint for the merge, or use another --prefix"
        )
    largest = sorted(needed.nodes.index, key=lambda row: len(repr(needed.nodes.at[row, "properties"])))[-1:]

    def trial(transaction: Transaction) -> None:
        changes.write_nodes(SingleTransaction(database, transaction), header, needed.nodes.loc[largest])
        raise _RolledBack

    with suppress(_RolledBack):
        database.atomically(trial)
