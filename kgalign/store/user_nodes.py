"""The edges that a writeback is asked to put between a user's own nodes."""

import pandas as pd

from kgalign.core.cells import as_text
from kgalign.core.decisions import ACCEPT, Standing
from kgalign.core.progress import log
from kgalign.core.results import Predictions
from kgalign.core.run import Run
from kgalign.store.catalogue import Header
from kgalign.store.database import Transaction, batches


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
