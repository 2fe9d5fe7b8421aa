"""Which datasets a database holds, and how they go.

Whenever a command dies, each name gives a whole dataset or none. A switch that it had committed is finished by the next
command that looks the name up, and the next write sweeps up whatever else it left.
"""

from kgalign.core.errors import KgalignError
from kgalign.core.source import Source
from kgalign.store import headers, journal, switch
from kgalign.store.batching import Writer
from kgalign.store.database import Database
from kgalign.store.headers import FORMAT, incoming, outgoing
from kgalign.store.headers import Header as Header


def find(database: Database, name: str) -> Header | None:
    header = headers.read(database, name)
    while header and header.steps is not None:
        switch.finish(database, name)
        header = headers.read(database, name)
    return header if header and header.state == "ready" else None


def require(database: Database, name: str) -> Header:
    if header := find(database, name):
        return header
    others = ", ".join(record["name"] for record in database.read("common/datasets"))
    advice = f"it has {others}" if others else "make one with `kgalign ingest`"
    raise KgalignError(f"{database.server} has no dataset {name!r}; {advice}")


def listing(database: Database) -> list[tuple[Header, str | None]]:
    """Return each dataset that this release can read, and the id of the run that was last written back."""
    records = database.read("common/datasets")
    return [
        (Header(**record["header"]), record["written"]) for record in records if record["header"]["format"] == FORMAT
    ]


def refuse_foreign_edges(database: Database, dataset: str) -> None:
    if found := database.read("drop/foreign_edges", dataset=dataset):
        counts = ", ".join(f"{record['edges']} {record['type']}" for record in found)
        raise KgalignError(
            f"edges that kgalign did not make touch the nodes of {dataset!r} ({counts}); remove them first"
        )


def retire(database: Database, name: str) -> Source:
    """Make a dataset outgoing. What a killed drop or first ingest left behind counts as one too."""
    header = headers.read(database, name)
    if header and header.state == "switching":
        # Its last steps are not waited for, so that a dataset can be dropped even if they fail.
        switch.finish_moves(database, header)
    elif not find(database, name) and (left := _unused(database, name)):
        return left.popitem()[1].source
    else:
        header = require(database, name)
    refuse_foreign_edges(database, name)
    _delete_unused(database, name)
    switch.drop(database, header)
    return header.source


def sweep(database: Database, name: str) -> None:
    """Delete staged and outgoing work, once no committed switch needs it."""
    find(database, name)
    journal.clear(Writer(database), name)
    _delete_unused(database, name)


def _delete_unused(database: Database, name: str) -> None:
    """A header goes last, so that the deletion can be taken up again."""
    writer = Writer(database)
    for dataset, header in _unused(database, name).items():
        writer.exhaust_over_keys("drop/relation_edges", header.relations, dataset=dataset)
        writer.exhaust_over_keys("drop/edges", header.entities, dataset=dataset)
        for nodes in ("entities", "relations", "decisions"):
            writer.exhaust(f"drop/{nodes}", dataset=dataset)
        writer.write("drop/header", dataset=dataset)


def _unused(database: Database, name: str) -> dict[str, Header]:
    found = {dataset: headers.read(database, dataset) for dataset in (name, incoming(name), outgoing(name))}
    return {dataset: header for dataset, header in found.items() if header and not header.in_use}
