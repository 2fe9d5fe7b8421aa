"""A user's own nodes. They are only read, unless a writeback is asked to put its edges between them."""

import re
from collections.abc import Sequence

import pandas as pd

from kgalign.core.cells import as_text
from kgalign.core.decisions import ACCEPT, Standing
from kgalign.core.errors import KgalignError
from kgalign.core.nodes import Nodes
from kgalign.core.progress import log
from kgalign.core.results import Predictions
from kgalign.core.run import Run
from kgalign.store.catalogue import Header
from kgalign.store.database import Database, Transaction, batches

OWN_LABELS = re.compile(r"Kga(Dataset|Entity|Relation|Run|Lock|Decision|Graph\d)")
VECTOR = 16  # a list of more numbers than this is an embedding, and no value to compare


def read_nodes(database: Database, labels: Sequence[str]) -> Nodes:
    if wrong := [label for label in labels if OWN_LABELS.fullmatch(label) or not label]:
        raise KgalignError(f"{wrong[0]!r} is no label of your own nodes")
    labels, labelled, properties = sorted(set(labels)), [], []
    for node, own, values in database.read("source/nodes", labels=labels):
        labelled += [(node, min(set(own).intersection(labels)), label) for label in own]
        properties += [(node, name, as_text(item)) for name, value in values.items() for item in _items(value)]
    found = pd.DataFrame(labelled, columns=["node", "chosen", "label"], dtype="str")
    if missing := sorted(set(labels) - set(found["label"])):
        raise KgalignError(f"no node at {database.server} has the label {missing[0]!r}; letter case counts")
    records = database.read("source/edges", labels=labels)
    edges = pd.DataFrame(map(tuple, records), columns=["start", "type", "end"], dtype="str")
    values = pd.DataFrame(properties, columns=["node", "property", "value"], dtype="str")
    # Nodes may have come between the two statements.
    nodes = pd.Index(found["node"].unique())
    inside = (nodes.get_indexer(edges["start"]) >= 0) & (nodes.get_indexer(edges["end"]) >= 0)
    return Nodes(found, values, edges[inside])


def _items(value: object) -> list[object]:
    if isinstance(value, list):
        return [] if len(value) > VECTOR and isinstance(value[0], float) else value
    return [] if isinstance(value, bytes | bytearray) else [value]


def write_edges(transaction: Transaction, header: Header, run: Run, predictions: Predictions, decided: Standing) -> int:
    """The accepted and predicted links, and the facts, whose two entities came from nodes. Returns how many."""
    entities = run.entities[run.entities["graph"].isin(header.origins)]
    nodes = entities.merge(_present(transaction, header), on=["graph", "id"]).set_index("key")["node"]
    if gone := len(entities) - len(nodes):
        log.warning("%s entities have lost their node, or no longer have a key of their own there", f"{gone:,}")
    names = run.relations.set_index("key")["id"]
    facts, written = predictions.facts.assign(name=predictions.facts["relation"].map(names)), 0
    accepted, keys = decided.active(ACCEPT), run.entities["key"].to_numpy()
    ends = {"start": keys[accepted["x"]], "end": keys[accepted["y"]], "evidence": "accepted by " + accepted["by"]}
    certain = pd.DataFrame(ends).assign(score=1.0, confidence=1.0, rank=1)
    for statement, table in (("links", predictions.entity_links), ("links", certain), ("facts", facts)):
        table = table.assign(start=table["start"].map(nodes), end=table["end"].map(nodes)).dropna(
            subset=["start", "end"]
        )
        for part in batches(dict(table), "Edges between your nodes"):
            transaction.run(f"source/{statement}", dataset=header.name, owner=header.uid, run=run.manifest.id, **part)
        written += len(table)
    return written


def _present(transaction: Transaction, header: Header) -> pd.DataFrame:
    """Element ids may be reused after a deletion, so nodes are found anew by their keys."""
    rows = [
        (graph, origin.entity_id(label, as_text(value)), node)
        for graph, origin in header.origins.items()
        for label, key in origin.keys.items()
        for node, value in transaction.run("source/keys", label=label, key=key)
    ]
    return pd.DataFrame(rows, columns=["graph", "id", "node"], dtype="str").drop_duplicates(["graph", "id"], keep=False)
