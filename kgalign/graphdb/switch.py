"""Putting a change to a dataset in use, whole or not at all, in transactions of bounded size.

A switch is one small transaction on the header, which commits the change, and a list of steps that carry it out. Where
all of that fits in one transaction, it is one. Otherwise the rows that the steps need go into the journal first, and
the header keeps the names of the steps that are left. Each step may be repeated, so any command can finish a switch.
"""

from collections.abc import Callable
from typing import Any

import pandas as pd
from neo4j.exceptions import ClientError, TransientError

from kgalign.data.errors import ServerError
from kgalign.data.progress import log
from kgalign.graphdb import headers, journal
from kgalign.graphdb.batching import SingleTransaction, Writer
from kgalign.graphdb.database import Database, Transaction
from kgalign.graphdb.headers import Header, incoming, outgoing
from kgalign.graphdb.journal import Tables
from kgalign.graphdb.retries import TooLarge
from kgalign.graphdb.switch_steps import STEPS, Switch

ONE_TRANSACTION = 20_000  # A switch changes at most this many nodes and edges in a single transaction.
SHOWING = ["show decisions", "show verdicts"]


def publish(database: Database, header: Header) -> None:
    """Put a first ingest in use. It was written under its own name."""
    database.atomically(lambda transaction: _update(transaction, header.name, state="ready"))


def replace(database: Database, old: Header, new: Header, entities: pd.DataFrame, moves: pd.DataFrame) -> Switch:
    """Put what was staged as incoming in the place of the old data. `moves` are the decisions that change with it."""
    name = new.name

    def commit(transaction: Transaction) -> None:
        _update(transaction, name, dataset=outgoing(name), state="outgoing")
        transaction.run("switch/move_run", dataset=name, target=outgoing(name))
        _update(transaction, incoming(name), dataset=name)

    tables = {} if moves.empty else {"moves": moves}
    header = _switching(new, [*_own_edges_of(old), "move out", "move in", *_following(tables), *SHOWING])
    moved = old.entities + old.relations + new.entities + new.relations
    return _perform(database, Switch(header, tables, entities), commit, moved)


def revise(database: Database, header: Header, properties: pd.DataFrame | None) -> None:
    """Give the same data another order of its graphs, and any other `properties` of its facts."""
    tables = {} if properties is None else {"fact_properties": properties}
    steps = ["label graphs", *(["write details"] if tables else [])]

    def commit(transaction: Transaction) -> None:
        _update(transaction, header.name, **header.model_dump(include={"graphs", "value_types", "details"}))

    _perform(database, Switch(_switching(header, steps), tables), commit)


def write_back(
    database: Database, header: Header, entities: pd.DataFrame, run: dict[str, Any], tables: Tables
) -> Switch:
    """Replace the predicted edges with the `tables` in PREDICTIONS and any of `user_nodes`, and the "clusters"."""

    def commit(transaction: Transaction) -> None:
        transaction.run("writeback/run", dataset=header.name, properties=run)

    steps = ["write predictions", "write clusters", *_own_edges_of(header), *SHOWING]
    return _perform(database, Switch(_switching(header, steps), tables, entities), commit)


def update(
    database: Database,
    header: Header,
    tables: Tables,
    run: dict[str, Any] | None,
    measure: bool,
    has_decisions: bool,
    drops_origin: bool = False,
) -> Switch:
    """Change the data in place, so that it is that of `header`, and `measure` the overlaps again if need be.

    If the predictions follow, `run` has the properties of the KgaRun. The `tables` then hold those of `write_back`,
    or only the "entity_links" and the "clusters" of some entities. The table "region" has the entities that the steps
    need, and without it they read all. If it `drops_origin`, the edges at that graph's former nodes are cleared.
    """

    def commit(transaction: Transaction) -> None:
        _update(transaction, header.name, **header.model_dump(exclude={"name"}))
        if run:
            transaction.run("writeback/run", dataset=header.name, properties=run)

    steps = ["change data", *(["measure overlaps"] if measure else []), *_following(tables)]
    if run and "region" in tables:
        steps.append("replace links")
    elif run:
        steps += ["write predictions", "write clusters", *_own_edges_of(header)]
    if drops_origin and "write own edges" not in steps:
        steps.append("write own edges")
    if has_decisions:
        steps.append("show decisions")
    if header.relation_key_limit:
        steps.append("show verdicts")
    return _perform(database, Switch(_switching(header, steps), tables, tables.get("region")), commit)


def drop(database: Database, header: Header) -> None:
    """Make a dataset outgoing, with its decisions."""

    def commit(transaction: Transaction) -> None:
        transaction.run("switch/move_run", dataset=header.name, target=outgoing(header.name))

    steps = [*_own_edges_of(header), "move out", "move decisions out"]
    leaving = header.model_copy(update={"state": "outgoing", "steps": steps})
    _perform(database, Switch(leaving), commit, header.entities + header.relations)


def finish(database: Database, name: str) -> None:
    """Wait for the command that is switching this dataset, and finish the switch if that command has died."""
    try:
        with database.exclusively(name):
            header = headers.read(database, name)
            if header is None or header.steps is None:
                return
            log.info("Finishing the change to %s that another command began", name)
            # A drop has no tables. Any journal that it finds is another command's, and may be incomplete.
            tables = journal.load(database, name) if header.in_use else {}
            _carry_out_in_batches(database, Switch(header, tables, tables.get("region")))
    except (ClientError, TransientError) as error:
        raise ServerError(
            f"a change to {name!r} is unfinished, and this command cannot finish it ({error.message}); "
            "wait for it, or use the dataset once with the right to write"
        ) from error


def finish_moves(database: Database, header: Header) -> None:
    """Bring all the nodes of a dataset that is being replaced under its name, and leave it switching."""
    steps = header.steps or []
    if "move in" in steps:
        _take_steps(Writer(database), Switch(header), steps.index("move in") + 1)


def _switching(header: Header, steps: list[str]) -> Header:
    return header.model_copy(update={"state": "switching", "steps": steps})


def _following(tables: Tables) -> list[str]:
    return ["set decisions aside", "move decisions"] if "moves" in tables else []


def _own_edges_of(header: Header) -> list[str]:
    return ["write own edges"] if header.origins else []


def _perform(database: Database, switch: Switch, commit: Callable[[Transaction], None], moved: int = 0) -> Switch:
    """Commit a switch and carry it out. `moved` is the number of nodes that its steps will move."""
    header = switch.header

    def begin(transaction: Transaction) -> None:
        commit(transaction)
        _update(transaction, header.name, state=header.state, steps=header.steps)

    def at_once(transaction: Transaction) -> None:
        begin(transaction)
        _carry_out(SingleTransaction(database, transaction, ONE_TRANSACTION), switch)

    writer = Writer(database)
    # A command that died before it committed may have left a journal. A drop leaves it until it has committed itself,
    # since the journal may be that of an unfinished switch.
    if header.in_use:
        journal.clear(writer, header.name)
    if moved + sum(map(len, switch.tables.values())) <= ONE_TRANSACTION:
        try:
            database.atomically(at_once)
            return switch
        except TooLarge:
            pass
    journal.save(writer, header.name, switch.tables)
    database.atomically(begin)
    _carry_out_in_batches(database, switch)
    return switch


def _carry_out_in_batches(database: Database, switch: Switch) -> None:
    writer = Writer(database)
    name = switch.header.name
    try:
        _carry_out(writer, switch)
    except TooLarge as error:
        raise ServerError(
            f"a change to {name!r} is unfinished, and nothing is lost: {error}; raise the server's "
            "dbms.memory.transaction.total.max or db.memory.transaction.max, and the next command finishes it"
        ) from error
    journal.clear(writer, name)


def _take_steps(writer: Writer, switch: Switch, count: int | None = None) -> None:
    """Take all the steps that are left, or the first `count`."""
    steps = switch.header.steps or []
    for done, step in enumerate(steps[:count], 1):
        STEPS[step](writer, switch)
        writer.write("switch/header", dataset=switch.header.name, properties={"steps": steps[done:]})


def _carry_out(writer: Writer, switch: Switch) -> None:
    name = switch.header.name
    _take_steps(writer, switch)
    end = {"state": "ready"} if switch.header.in_use else {"dataset": outgoing(name)}
    writer.write("switch/header", dataset=name, properties=end | {"steps": None})


def _update(transaction: Transaction, name: str, /, **properties: Any) -> None:
    transaction.run("switch/header", dataset=name, properties=properties)
