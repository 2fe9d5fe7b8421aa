"""The edges that a writeback is asked to put between a user's own nodes."""

import pandas as pd

from kgalign.data.progress import log
from kgalign.data.results import Predictions
from kgalign.graphdb.batching import Writer
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.graphdb.journal import Tables
from kgalign.graphdb.source_nodes import read_keys
from kgalign.reviews.decisions import ACCEPT, DecisionState
from kgalign.store.run import Run

STATEMENTS = {"own_links": "source/links", "own_accepted_links": "source/links", "own_facts": "source/facts"}


def edge_tables(run: Run, predictions: Predictions, decided: DecisionState) -> Tables:
    """Return the predicted and the accepted links, and the predicted facts, between the keys of entities."""
    accepted, keys = decided.active(ACCEPT), run.entities["key"].to_numpy()
    ends = {"start": keys[accepted["x"]], "end": keys[accepted["y"]], "evidence": "accepted by " + accepted["by"]}
    names = run.relations.set_index("key")["id"]
    return {
        "own_links": predictions.entity_links,
        "own_accepted_links": pd.DataFrame(ends).assign(score=1.0, confidence=1.0, rank=1),
        "own_facts": predictions.facts.assign(name=predictions.facts["relation"].map(names)),
    }


def written_edges(database: Database, header: Header) -> list[str]:
    """Return the element ids of the edges that the last writeback put between the user's nodes."""
    return [edge for (edge,) in database.read("source/written", owner=header.uid)]


def clear_edges(writer: Writer, header: Header) -> None:
    edges = pd.Series(written_edges(writer.database, header), dtype=object)
    writer.write_rows("source/clear", {"edges": edges}, "Earlier edges between your nodes", owner=header.uid)


def write_edges(writer: Writer, header: Header, entities: pd.DataFrame, tables: Tables) -> int:
    """Write those of `edge_tables` whose two entities came from nodes. Returns how many there are."""
    entities = entities[entities["graph"].isin(header.origins)]
    nodes = entities.merge(_present(writer.database, header), on=["graph", "id"]).set_index("key")["node"]
    if gone := len(entities) - len(nodes):
        log.warning("%s entities have lost their node, or no longer have a key of their own there", f"{gone:,}")
    written = 0
    for kind, statement in STATEMENTS.items():
        table = tables[kind]
        table = table.assign(start=table["start"].map(nodes), end=table["end"].map(nodes))
        table = table.dropna(subset=["start", "end"])
        writer.write_rows(statement, dict(table), "Edges between your nodes", dataset=header.name, owner=header.uid)
        written += len(table)
    return written


def _present(database: Database, header: Header) -> pd.DataFrame:
    """Element ids may be reused after a deletion, so nodes are found anew by their keys."""
    rows = [
        (graph, origin.entity_id(label, value), node)
        for graph, origin in header.origins.items()
        for label, key in origin.keys.items()
        for node, value in read_keys(database, label, key)
    ]
    return pd.DataFrame(rows, columns=["graph", "id", "node"], dtype="str").drop_duplicates(["graph", "id"], keep=False)
