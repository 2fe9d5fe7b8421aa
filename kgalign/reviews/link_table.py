"""The one table of known, accepted and predicted links that every export is made from."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import nonzeros, same_cluster_matrix
from kgalign.data.dataset import ingested_clusters
from kgalign.data.vocabulary import is_blank
from kgalign.reviews.decisions import ACCEPT, DecisionState, pair_table

KNOWN = "known"
ACCEPTED = "accepted"
PREDICTED = "predicted"


def link_rows(table: pd.DataFrame, predicted: pd.DataFrame, decided: DecisionState | None = None) -> pd.DataFrame:
    """Return `start`, `end`, `status`, `confidence`, `score` and `evidence` of all links among the rows of a table.

    A known or accepted link that follows from others has a row too.
    """
    x, y, _ = nonzeros(sp.triu(same_cluster_matrix(table["canon"].to_numpy())))
    ingested = ingested_clusters(table)
    status = np.where(ingested[x] == ingested[y], KNOWN, ACCEPTED)
    certain = pd.DataFrame({"start": x, "end": y, "status": status, "confidence": 1.0, "score": np.nan, "evidence": ""})
    if decided:
        accepted = decided.active(ACCEPT)
        notes = "accepted by " + accepted["by"] + " at " + accepted["at"]
        note_by_cluster = notes.groupby(decided.clusters[accepted["x"]]).last()
        certain["evidence"] = table["canon"].take(x).map(note_by_cluster).where(status == ACCEPTED, "").to_numpy()
    predicted = predicted.assign(status=PREDICTED).astype({"confidence": float})
    return pd.concat([certain, predicted[certain.columns]], ignore_index=True).astype({"evidence": "str"})


def named_links(table: pd.DataFrame, links: pd.DataFrame, graphs: list[str]) -> pd.DataFrame:
    """Return the links among `graphs` with ids and names in place of rows, each from the earlier graph to the later."""
    ends = links[["start", "end"]].to_numpy()
    places = pd.Index(graphs).get_indexer(table["graph"])[ends]
    has_blank_end = is_blank(table["id"]).to_numpy()[ends].any(1)
    kept = (places >= 0).all(1) & (places[:, 0] != places[:, 1]) & ~has_blank_end
    x, y = np.take_along_axis(ends[kept], places[kept].argsort(1), 1).T
    other_columns = links[kept].drop(columns=["start", "end"]).reset_index(drop=True)
    named = pair_table(table, x, y).join(other_columns)
    return named.sort_values(["graph", "other_graph", "id", "other_id"], ignore_index=True)
