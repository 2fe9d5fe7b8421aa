"""Which datasets a database holds, and how they go.

Whenever a command dies, each name gives a whole dataset or none. A switch that it had committed is finished by the next
command that looks the name up, and the next write sweeps up whatever else it left.
"""

from kgalign.data.errors import KgalignError
from kgalign.graphdb import headers, journal, switch
from kgalign.graphdb.batching import Writer
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import FORMAT, Header, incoming, outgoing
from kgalign.store.run_deletion import delete_runs


def finish_pending(database: Database, name: str) -> Header | None:
    """See any committed switch to its end, and return the header that the name has then, in whatever state."""
    header = headers.read(database, name)
    while header and header.steps is not None:
        switch.finish(database, name)
        header = headers.read(database, name)
    return header


def find(database: Database, name: str) -> Header | None:
    header = finish_pending(database, name)
    return header if header and header.state == "ready" else None


def require(database: Database, name: str) -> Header:
    if header := find(database, name):
        return header
    raise _missing(database, name)


def _missing(database: Database, name: str) -> KgalignError:
    others = ", ".join(record["name"] for record in database.read("common/datasets"))
    advice = f"it has {others}" if others else "make one with `kgalign ingest`"
    return KgalignError(f"{database.server} has no dataset {name!r}; {advice}")


def listing(database: Database) -> list[tuple[Header, str | None]]:
    """Return each dataset that this release can read, and the id of the run that was last written back."""
    records = database.read("common/datasets")
    return [
        (Header(**record["header"]), record["written"]) for record in records if record["header"]["format"] <= FORMAT
    ]


def with_leftovers(database: Database) -> list[str]:
    """Return the names that have staged or outgoing data, which the next write to each sweeps up."""
    return [record["name"] for record in database.read("common/leftovers")]


def refuse_foreign_edges(database: Database, header: Header) -> None:
    if found := database.read("drop/foreign_edges", dataset=header.name, owner=header.uid):
        counts = ", ".join(f"{record['edges']} {record['type']}" for record in found)
        raise KgalignError(
            f"edges that kgalign did not make touch the nodes of {header.name!r} ({counts}); remove them first"
        )


def drop(database: Database, name: str) -> None:
    """Delete a dataset and its runs in this home. What a killed drop or first ingest left behind counts as one too."""
    header = headers.read(database, name)
    if header and header.in_use:
        # The last steps of a switch are not waited for, so that a dataset can be dropped even if they fail.
        switch.finish_moves(database, header)
        refuse_foreign_edges(database, header)
        _delete_unused(database, name)
        switch.drop(database, header)
    elif not _unused(database, name):
        raise _missing(database, name)
    sweep(database, name)


def sweep(database: Database, name: str) -> None:
    """Delete staged and outgoing work, once no committed switch needs it."""
    finish_pending(database, name)
    journal.clear(Writer(database), name)
    _delete_unused(database, name)


def _delete_unused(database: Database, name: str) -> None:
    """Delete what is staged or outgoing under this name.

    A header goes last, so that the deletion can be taken up again. Only it tells which runs were the dataset's.
    """
    present = headers.read(database, name)
    # A replace passes its uid on, and the runs with it.
    kept_uid = present.uid if present and present.in_use else None
    writer = Writer(database)
    for dataset, header in _unused(database, name).items():
        if header.uid != kept_uid:
            delete_runs(header.source)
        writer.exhaust_over_keys("drop/relation_edges", header.relation_key_limit, dataset=dataset)
        writer.exhaust_over_keys("drop/edges", header.key_limit, dataset=dataset)
        for nodes in ("entities", "relations", "decisions", "verdicts"):
            writer.exhaust(f"drop/{nodes}", dataset=dataset)
        writer.write("drop/header", dataset=dataset)


def _unused(database: Database, name: str) -> dict[str, Header]:
    found = {dataset: headers.read(database, dataset) for dataset in (name, incoming(name), outgoing(name))}
    return {dataset: header for dataset, header in found.items() if header and not header.in_use}
