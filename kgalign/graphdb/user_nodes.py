"""The edges that a writeback is asked to put between a user's own nodes, and from those to other entities."""

import pandas as pd

from kgalign.data.progress import log
from kgalign.data.results import Predictions
from kgalign.graphdb.batching import Writer
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.graphdb.journal import Tables
from kgalign.graphdb.source_nodes import read_keys
from kgalign.reviews.decisions import ACCEPT, DecisionState

LINKS = ("own_links", "own_accepted_links")
STATEMENTS = dict.fromkeys(LINKS, "source/links") | {"own_facts": "source/facts"}


def edge_tables(
    predictions: Predictions, decided: DecisionState, entities: pd.DataFrame, relation_ids: pd.Series
) -> Tables:
    """Return the predicted and the accepted links, and the predicted facts, between the keys of entities.

    `predictions` and `relation_ids` are by key already, and `decided` is by the rows of the stored `entities`.
    """
    accepted = decided.active(ACCEPT)
    keys = entities["key"].to_numpy()
    ends = {"start": keys[accepted["x"]], "end": keys[accepted["y"]], "evidence": "accepted by " + accepted["by"]}
    return {
        "own_links": predictions.entity_links,
        "own_accepted_links": pd.DataFrame(ends).assign(score=1.0, confidence=1.0, rank=1),
        "own_facts": predictions.facts.assign(name=predictions.facts["relation"].map(relation_ids)),
    }


def written_edges(database: Database, header: Header) -> list[str]:
    """Return the element ids of the edges that the last writeback put between the user's nodes."""
    return [edge for (edge,) in database.read("source/written", owner=header.uid)]


def clear_edges(writer: Writer, header: Header) -> None:
    edges = pd.Series(written_edges(writer.database, header), dtype=object)
    writer.write_rows("source/clear", {"edges": edges}, "Earlier edges between your nodes", owner=header.uid)


def write_edges(writer: Writer, header: Header, entities: pd.DataFrame, tables: Tables, run_id: str) -> int:
    """Write those of `edge_tables` that touch the user's nodes, and return how many there are.

    A fact needs a node at both ends. A link to an entity of a graph that came from files ends at its KgaEntity.
    """
    is_own = entities["graph"].isin(header.origins)
    other_keys = entities["key"][~is_own]
    entities = entities[is_own]
    nodes = entities.merge(_present(writer.database, header), on=["graph", "id"]).set_index("key")["node"]
    if gone := len(entities) - len(nodes):
        log.warning("%s entities have lost their node, or no longer have a key of their own there", f"{gone:,}")
    constants = {"dataset": header.name, "owner": header.uid, "run": run_id}
    written = 0
    for kind, statement in STATEMENTS.items():
        table = tables[kind]
        between_nodes = table.assign(start=table["start"].map(nodes), end=table["end"].map(nodes))
        between_nodes = between_nodes.dropna(subset=["start", "end"])
        writer.write_rows(statement, dict(between_nodes), "Edges between your nodes", **constants)
        written += len(between_nodes)
    for kind in LINKS:
        to_entities = _links_to_entities(tables[kind], nodes, other_keys)
        writer.write_rows("source/links_to_entities", dict(to_entities), "Links from your nodes", **constants)
        written += len(to_entities)
    if not written:
        log.warning("No predicted or accepted link touches a node of yours, and known links are not written again")
    return written


def _links_to_entities(links: pd.DataFrame, nodes: pd.Series, other_keys: pd.Series) -> pd.DataFrame:
    """Return the links that have one end among `other_keys`, each from the node at its other end to that key."""
    both_ways = pd.concat([links, links.assign(start=links["end"], end=links["start"])])
    found = both_ways[both_ways["start"].isin(nodes.index) & both_ways["end"].isin(other_keys)]
    return found.assign(start=found["start"].map(nodes))


def _present(database: Database, header: Header) -> pd.DataFrame:
    """Return `graph`, `id` and `node` of the user's nodes as they are now. Neo4j may have reused their element ids."""
    rows = [
        (graph, origin.entity_id(label, value), node)
        for graph, origin in header.origins.items()
        for label, key in origin.keys.items()
        for node, value in read_keys(database, label, key)
    ]
    return pd.DataFrame(rows, columns=["graph", "id", "node"], dtype="str").drop_duplicates(["graph", "id"], keep=False)
