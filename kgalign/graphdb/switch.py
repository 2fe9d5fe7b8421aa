"""Putting a change to a dataset in use, whole or not at all, in transactions of bounded size.

A switch is one small transaction on the header, which commits the change, and a list of steps that carry it out. Where
all of that fits in one transaction, it is one. Otherwise the rows that the steps need go into the journal first, and
the header keeps the names of the steps that are left. Each step may be repeated, so any command can finish a switch.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from neo4j.exceptions import ClientError, TransientError

from kgalign.data.errors import ServerError
from kgalign.data.progress import log
from kgalign.graphdb import clusters, decisions, details, following, headers, journal, reading, user_nodes
from kgalign.graphdb.batching import SingleTransaction, Writer
from kgalign.graphdb.database import Database, Transaction
from kgalign.graphdb.headers import COLOURS, Header, incoming, outgoing
from kgalign.graphdb.journal import Tables
from kgalign.graphdb.retries import TooLarge
from kgalign.graphdb.updating import steps as updating
from kgalign.reviews.decisions import DecisionState

ONE_TRANSACTION = 20_000  # A switch changes at most this many nodes and edges in a single transaction.
PREDICTIONS = ("entity_links", "relation_links", "facts", "implications")


@dataclass
class Switch:
    """A switch in progress. `header` is the dataset's as it is committed, with the steps to take."""

    header: Header
    tables: Tables = field(default_factory=dict)
    entities: pd.DataFrame | None = None
    """The stored entities of the new state. They are read if they are not given."""
    decided: DecisionState | None = None
    """The decisions as they stand afterwards."""
    own_edges: int = 0
    """The number of edges that were put between a user's own nodes."""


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
    header = _switching(new, [*_own_edges_of(old), "move out", "move in", *_following(tables), "show decisions"])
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

    steps = ["write predictions", "write clusters", *_own_edges_of(header), "show decisions"]
    return _perform(database, Switch(_switching(header, steps), tables, entities), commit)


def update(
    database: Database, header: Header, tables: Tables, run: dict[str, Any] | None, measure: bool, has_decisions: bool
) -> Switch:
    """Change the data in place, so that it is that of `header`, and `measure` the overlaps again if need be.

    If the predictions follow, `run` has the properties of the KgaRun. The `tables` then hold those of `write_back`,
    or only the "entity_links" and the "clusters" of some entities. The table "region" has the entities that the steps
    need, and without it they read all.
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
    if has_decisions:
        steps.append("show decisions")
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


def _entities(writer: Writer, switch: Switch) -> pd.DataFrame:
    if switch.entities is None:
        switch.entities = reading.entities(writer, switch.header)
    return switch.entities


def _move(writer: Writer, dataset: str, target: str) -> None:
    writer.exhaust("switch/move_entities", dataset=dataset, target=target)
    writer.exhaust("switch/move_relations", dataset=dataset, target=target)


def _move_out(writer: Writer, switch: Switch) -> None:
    _move(writer, switch.header.name, outgoing(switch.header.name))


def _move_in(writer: Writer, switch: Switch) -> None:
    _move(writer, incoming(switch.header.name), switch.header.name)


def _move_decisions_out(writer: Writer, switch: Switch) -> None:
    writer.exhaust("switch/move_decisions", dataset=switch.header.name, target=outgoing(switch.header.name))


def _set_decisions_aside(writer: Writer, switch: Switch) -> None:
    following.set_aside(writer, switch.header.name, switch.tables["moves"])


def _move_decisions(writer: Writer, switch: Switch) -> None:
    following.move(writer, switch.header.name, switch.tables["moves"])


def _show_decisions(writer: Writer, switch: Switch) -> None:
    switch.decided = decisions.mirror(writer, switch.header.name, _entities(writer, switch))


def _label_graphs(writer: Writer, switch: Switch) -> None:
    header = switch.header
    writer.exhaust_over_keys(
        "switch/labels", header.key_limit, dataset=header.name, labels=header.labels, colours=COLOURS
    )


def _write_details(writer: Writer, switch: Switch) -> None:
    writer.exhaust_over_keys("details/clear", switch.header.key_limit, dataset=switch.header.name)
    details.write_properties(writer, switch.header.name, switch.tables["fact_properties"])


def _written_run(writer: Writer, header: Header) -> str:
    """Return the id of the run that is being written back, which the switch's commit has stored."""
    (record,) = writer.write("writeback/run_id", dataset=header.name)
    return str(record["id"])


def _write_predictions(writer: Writer, switch: Switch) -> None:
    header = switch.header
    writer.exhaust_over_keys("writeback/clear_entities", header.key_limit, dataset=header.name)
    writer.exhaust_over_keys("writeback/clear_relations", header.relation_key_limit, dataset=header.name)
    run_id = _written_run(writer, header)
    for kind in PREDICTIONS:
        title = kind.replace("_", " ").capitalize()
        writer.write_rows(f"writeback/{kind}", dict(switch.tables[kind]), title, dataset=header.name, run=run_id)


def _write_clusters(writer: Writer, switch: Switch) -> None:
    clusters.write_clusters(writer, switch.header.name, switch.header.key_limit, switch.tables["clusters"])


def _write_own_edges(writer: Writer, switch: Switch) -> None:
    """Remove the dataset's edges between a user's own nodes, and write those of the switch, if it has any."""
    user_nodes.clear_edges(writer, switch.header)
    if switch.header.in_use and "own_links" in switch.tables:
        entities = _entities(writer, switch)
        run_id = _written_run(writer, switch.header)
        switch.own_edges = user_nodes.write_edges(writer, switch.header, entities, switch.tables, run_id)


def _change_data(writer: Writer, switch: Switch) -> None:
    updating.change_data(writer, switch.header, switch.tables)


def _measure_overlaps(writer: Writer, switch: Switch) -> None:
    updating.measure_overlaps(writer, switch.header)


def _replace_links(writer: Writer, switch: Switch) -> None:
    updating.replace_links(writer, switch.header, switch.tables, _written_run(writer, switch.header))


# Headers store these names, so a name must keep its meaning.
STEPS: dict[str, Callable[[Writer, Switch], None]] = {
    "move out": _move_out,
    "move in": _move_in,
    "move decisions out": _move_decisions_out,
    "set decisions aside": _set_decisions_aside,
    "move decisions": _move_decisions,
    "show decisions": _show_decisions,
    "label graphs": _label_graphs,
    "write details": _write_details,
    "write predictions": _write_predictions,
    "write clusters": _write_clusters,
    "write own edges": _write_own_edges,
    "change data": _change_data,
    "measure overlaps": _measure_overlaps,
    "replace links": _replace_links,
}
