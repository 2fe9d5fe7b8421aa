"""What a switch carries, and the steps that it may take. Each step may be repeated."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from kgalign.data.node_index import end_keys
from kgalign.graphdb import clusters, decisions, details, following, reading, user_nodes, verdicts
from kgalign.graphdb.batching import Writer
from kgalign.graphdb.headers import COLOURS, Header, incoming, outgoing
from kgalign.graphdb.journal import Tables
from kgalign.graphdb.updating import steps as updating
from kgalign.reviews.decisions import DecisionState
from kgalign.reviews.verdicts import has_effect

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
    for nodes in ("decisions", "verdicts"):
        writer.exhaust(f"switch/move_{nodes}", dataset=switch.header.name, target=outgoing(switch.header.name))


def _set_decisions_aside(writer: Writer, switch: Switch) -> None:
    following.set_aside(writer, switch.header.name, switch.tables["moves"])


def _move_decisions(writer: Writer, switch: Switch) -> None:
    following.move(writer, switch.header.name, switch.tables["moves"])


def _show_decisions(writer: Writer, switch: Switch) -> None:
    switch.decided = decisions.mirror(writer, switch.header.name, _entities(writer, switch))


def _show_verdicts(writer: Writer, switch: Switch) -> None:
    stored = verdicts.read(writer, switch.header.name)
    if has_effect(stored):
        entities = reading.entities_with_ids(writer, switch.header, end_keys(stored))
        verdicts.show(writer, switch.header.name, stored, entities, reading.relations(writer, switch.header))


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
    "show verdicts": _show_verdicts,
    "label graphs": _label_graphs,
    "write details": _write_details,
    "write predictions": _write_predictions,
    "write clusters": _write_clusters,
    "write own edges": _write_own_edges,
    "change data": _change_data,
    "measure overlaps": _measure_overlaps,
    "replace links": _replace_links,
}
