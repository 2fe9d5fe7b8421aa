"""The one table of known, accepted and predicted links that every export is made from."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kgalign.data.arrays import nonzeros, same_cluster_matrix
from kgalign.data.dataset import ingested_clusters
from kgalign.data.vocabulary import is_blank
from kgalign.reviews.decisions import ACCEPT, DecisionState, pair_table

KNOWN, ACCEPTED, PREDICTED = "known", "accepted", "predicted"


def link_rows(table: pd.DataFrame, predicted: pd.DataFrame, decided: DecisionState | None = None) -> pd.DataFrame:
    """`start`, `end`, `status`, `confidence`, `score` and `evidence`. Links that follow from others are spelled out."""
    x, y, _ = nonzeros(sp.triu(same_cluster_matrix(table["canon"].to_numpy())))
    ingested = ingested_clusters(table)
    status = np.where(ingested[x] == ingested[y], KNOWN, ACCEPTED)
    certain = pd.DataFrame({"start": x, "end": y, "status": status, "confidence": 1.0, "score": np.nan, "evidence": ""})
    if decided:
        own = decided.active(ACCEPT)
        notes = ("accepted by " + own["by"] + " at " + own["at"]).groupby(decided.classes[own["x"]]).last()
        certain["evidence"] = table["canon"].take(x).map(notes).where(status == ACCEPTED, "").to_numpy()
    predicted = predicted.assign(status=PREDICTED).astype({"confidence": float})
    return pd.concat([certain, predicted[certain.columns]], ignore_index=True).astype({"evidence": "str"})


def named_links(table: pd.DataFrame, links: pd.DataFrame, graphs: list[str]) -> pd.DataFrame:
    """The links among `graphs` by id and name, each from the earlier graph to the later."""
    place, blank = pd.Index(graphs).get_indexer(table["graph"]), is_blank(table["id"]).to_numpy()
    ends = links[["start", "end"]].to_numpy()
    kept = (place[ends] >= 0).all(1) & ~blank[ends].any(1) & (place[ends[:, 0]] != place[ends[:, 1]])
    x, y = np.take_along_axis(ends[kept], place[ends[kept]].argsort(1), 1).T
    named = pair_table(table, x, y).join(links[kept].drop(columns=["start", "end"]).reset_index(drop=True))
    return named.sort_values(["graph", "other_graph", "id", "other_id"], ignore_index=True)
