"""Which datasets a database holds, and how they come and go.

Work in progress lives under a `dataset` that no user can name. One transaction moves it into place, or out of it.
So whenever a command dies, each name shows a whole dataset or none, and the next write sweeps up what was left.
"""

from pydantic import BaseModel

from kgalign.core.errors import KgalignError, check_format
from kgalign.core.source import Source
from kgalign.store.database import BATCH, Database

FORMAT = 1


class Header(BaseModel):
    """The properties of a KgaDataset node."""

    name: str
    uid: str
    fingerprint: str
    format: int = FORMAT
    benchmark: bool
    graphs: list[str]
    entities: int
    relations: int
    facts: int

    @property
    def source(self) -> Source:
        return Source(name=self.name, uid=self.uid, fingerprint=self.fingerprint)

    def key_ranges(self) -> list[dict[str, int]]:
        return [{"low": low, "high": low + BATCH} for low in range(0, self.entities, BATCH)]


def incoming(name: str) -> str:
    return f"{name}\tincoming"


def outgoing(name: str) -> str:
    return f"{name}\toutgoing"


def find(database: Database, dataset: str) -> Header | None:
    if not (records := database.read("common/dataset", dataset=dataset)):
        return None
    check_format(records[0]["header"].get("format"), FORMAT, f"the dataset {dataset!r}")
    return Header(**records[0]["header"])


def require(database: Database, name: str) -> Header:
    if header := find(database, name):
        return header
    others = ", ".join(record["name"] for record in database.read("common/datasets"))
    advice = f"it has {others}" if others else "make one with `kgalign ingest`"
    raise KgalignError(f"{database.server} has no dataset {name!r}; {advice}")


def refuse_foreign_edges(database: Database, dataset: str) -> None:
    if found := database.read("drop/foreign_edges", dataset=dataset):
        counts = ", ".join(f"{record['edges']} {record['type']}" for record in found)
        raise KgalignError(
            f"edges that kgalign did not make touch the nodes of {dataset!r} ({counts}); remove them first"
        )


def publish(database: Database, name: str) -> None:
    """At once, the dataset of this name, if any, becomes outgoing, and the incoming one takes its place."""
    with database.transaction() as transaction:
        transaction.run("common/move", dataset=name, target=outgoing(name), state="outgoing")
        transaction.run("common/move", dataset=incoming(name), target=name, state="ready")


def retire(database: Database, name: str) -> Source:
    """Make a dataset outgoing. What a killed drop or first ingest left behind counts as one too."""
    left = find(database, outgoing(name)) or find(database, incoming(name))
    if left and not find(database, name):
        return left.source
    header = require(database, name)
    refuse_foreign_edges(database, name)
    sweep(database, name)
    database.write("common/move", dataset=name, target=outgoing(name), state="outgoing")
    return header.source


def sweep(database: Database, name: str) -> None:
    """Delete unfinished and outgoing work in batches. Its header goes last, so that a sweep can be taken up again."""
    for dataset in (incoming(name), outgoing(name)):
        if header := find(database, dataset):
            ranges = header.key_ranges()
            for statement, keys in [("drop/relation_edges", {}), *(("drop/edges", keys) for keys in ranges)]:
                while database.write(statement, dataset=dataset, limit=BATCH, **keys)[0]["deleted"] == BATCH:
                    pass
            for keys in ranges:
                database.write("drop/entities", dataset=dataset, **keys)
            database.write("drop/rest", dataset=dataset)
