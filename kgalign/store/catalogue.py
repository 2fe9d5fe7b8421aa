"""Which datasets a database holds, and how they come and go.

Only a dataset whose state is 'ready' is used. A replacement is written under a `dataset` that no user can name, and
one transaction moves it into place; a drop starts with one that moves the data out. So whenever a command dies, each
name gives a whole dataset or none, and the next write sweeps up what was left.
"""

from typing import Literal

from pydantic import BaseModel, TypeAdapter

from kgalign.core.errors import KgalignError, check_format
from kgalign.core.nodes import Origin
from kgalign.core.source import Source
from kgalign.store.database import BATCH, Database, Transaction

FORMAT = 1
COLOURS = 8  # in cypher/style.grass
ORIGINS = TypeAdapter(dict[str, Origin])


class Header(BaseModel):
    """The properties of a KgaDataset node."""

    name: str
    uid: str
    fingerprint: str
    format: int = FORMAT
    state: Literal["incoming", "ready", "outgoing"] = "incoming"
    benchmark: bool
    graphs: list[str]
    entities: int
    relations: int
    facts: int
    nodes: str = "{}"  # `origins` as JSON, since a property cannot hold a map

    @property
    def origins(self) -> dict[str, Origin]:
        return ORIGINS.validate_json(self.nodes)

    @property
    def source(self) -> Source:
        return Source(name=self.name, uid=self.uid, fingerprint=self.fingerprint)

    @property
    def labels(self) -> dict[str, str]:
        """Of each graph's entities, for Browser's style."""
        return {graph: f"KgaGraph{number % COLOURS + 1}" for number, graph in enumerate(self.graphs)}

    def key_ranges(self) -> list[dict[str, int]]:
        return [{"low": low, "high": low + BATCH} for low in range(0, self.entities, BATCH)]


def incoming(name: str) -> str:
    return f"{name}\tincoming"


def outgoing(name: str) -> str:
    return f"{name}\toutgoing"


def _header(database: Database, dataset: str) -> Header | None:
    if not (records := database.read("common/dataset", dataset=dataset)):
        return None
    check_format(records[0]["header"].get("format"), FORMAT, f"the dataset {dataset!r}")
    return Header(**records[0]["header"])


def find(database: Database, name: str) -> Header | None:
    header = _header(database, name)
    return header if header and header.state == "ready" else None


def _unfinished(database: Database, name: str) -> dict[str, Header]:
    headers = {dataset: _header(database, dataset) for dataset in (name, incoming(name), outgoing(name))}
    return {dataset: header for dataset, header in headers.items() if header and header.state != "ready"}


def require(database: Database, name: str) -> Header:
    if header := find(database, name):
        return header
    others = ", ".join(record["name"] for record in database.read("common/datasets"))
    advice = f"it has {others}" if others else "make one with `kgalign ingest`"
    raise KgalignError(f"{database.server} has no dataset {name!r}; {advice}")


def require_unchanged(database: Database, header: Header) -> None:
    if find(database, header.name) != header:
        raise KgalignError(f"the dataset {header.name!r} was replaced or dropped meanwhile; try again")


def listing(database: Database) -> list[tuple[Header, str | None]]:
    """Each dataset that this release can read, and the id of the run that was last written back."""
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


def publish(transaction: Transaction, staging: str, header: Header) -> None:
    """Make what was written under `staging` the dataset of its name."""
    name = header.name
    if staging != name:
        transaction.run("source/clear", owner=header.uid)
        transaction.run("common/move", dataset=name, target=outgoing(name))
        transaction.run("common/move", dataset=staging, target=name)
    transaction.run("ingest/ready", dataset=name)


def retire(database: Database, name: str) -> Source:
    """Make a dataset outgoing. What a killed drop or first ingest left behind counts as one too."""
    if not find(database, name) and (left := _unfinished(database, name)):
        return left.popitem()[1].source
    header = require(database, name)
    refuse_foreign_edges(database, name)
    sweep(database, name)
    with database.transaction() as transaction:
        transaction.run("source/clear", owner=header.uid)
        transaction.run("common/move", dataset=name, target=outgoing(name))
        transaction.run("drop/decisions", dataset=name, target=outgoing(name))
    return header.source


def sweep(database: Database, name: str) -> None:
    """Delete unfinished and outgoing work in batches. Its header goes last, so that a sweep can be taken up again."""
    for dataset, header in _unfinished(database, name).items():
        ranges = header.key_ranges()
        for statement, keys in [("drop/relation_edges", {}), *(("drop/edges", keys) for keys in ranges)]:
            while database.write(statement, dataset=dataset, limit=BATCH, **keys)[0]["deleted"] == BATCH:
                pass
        for keys in ranges:
            database.write("drop/entities", dataset=dataset, **keys)
        database.write("drop/rest", dataset=dataset)
