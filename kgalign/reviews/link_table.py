"""The one table of known, accepted and predicted links that every export is made from."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import unique_pairs
from kgalign.data.clusters import extended_clusters
from kgalign.data.dataset import NO_PAIRS, Rows, ingested_clusters
from kgalign.data.vocabulary import is_blank
from kgalign.match.resolver.link_paths import spanning_pairs
from kgalign.reviews.decisions import ACCEPT, DecisionState, pair_table

KNOWN = "known"
ACCEPTED = "accepted"
PREDICTED = "predicted"


def cluster_names(table: pd.DataFrame, labels: Rows) -> pd.Series:
    """Return GRAPH:ID of the first member of each row's cluster, by graph and id, or None for a row that is alone."""
    is_linked = pd.Series(labels, table.index).duplicated(keep=False)
    members = table.loc[is_linked, ["graph", "id"]].assign(label=labels[is_linked]).sort_values(["graph", "id"])
    names = (members["graph"] + ":" + members["id"]).groupby(members["label"]).transform("first")
    return names.reindex(table.index).astype(object).where(is_linked, None)


def link_rows(table: pd.DataFrame, predicted: pd.DataFrame, decided: DecisionState | None = None) -> pd.DataFrame:
    """Return `start`, `end`, `status`, `confidence`, `score`, `evidence` and `cluster` of the links in a table's rows.

    Known and accepted links that follow from others have rows too, so that each member of a cluster has one into each
    of its graphs.
    """
    graphs = pd.factorize(table["graph"])[0]
    clusters = table["canon"].to_numpy()
    ingested = ingested_clusters(table)
    decided_pairs = decided.active(ACCEPT)[["x", "y"]].to_numpy() if decided else NO_PAIRS
    x, y = np.concatenate([spanning_pairs(graphs, ingested), decided_pairs.T, spanning_pairs(graphs, clusters)], 1)
    x, y = unique_pairs(x, y)
    status = np.where(ingested[x] == ingested[y], KNOWN, ACCEPTED)
    certain = pd.DataFrame({"start": x, "end": y, "status": status, "confidence": 1.0, "score": np.nan, "evidence": ""})
    if decided:
        accepted = decided.active(ACCEPT)
        notes = "accepted by " + accepted["by"] + " at " + accepted["at"]
        note_by_cluster = notes.groupby(decided.clusters[accepted["x"]]).last()
        certain["evidence"] = table["canon"].take(x).map(note_by_cluster).where(status == ACCEPTED, "").to_numpy()
    predicted = predicted.assign(status=PREDICTED).astype({"confidence": float})
    links = pd.concat([certain, predicted[certain.columns]], ignore_index=True)
    names = cluster_names(table, extended_clusters(clusters, predicted[["start", "end"]].to_numpy()))
    return links.assign(cluster=names.to_numpy()[links["start"]]).astype({"evidence": "str", "cluster": "str"})


def named_links(table: pd.DataFrame, links: pd.DataFrame, graphs: list[str]) -> pd.DataFrame:
    """Return the links among `graphs` with ids and names in place of rows.

    Each runs from the earlier graph to the later or, inside a graph, from the lower id to the higher.
    """
    ends = links[["start", "end"]].to_numpy()
    places = pd.Index(graphs).get_indexer(table["graph"])[ends]
    has_blank_end = is_blank(table["id"]).to_numpy()[ends].any(1)
    kept = (places >= 0).all(1) & ~has_blank_end
    ends = ends[kept]
    first, second = places[kept].T
    has_higher_id = np.asarray(table["id"].array.take(ends[:, 0]) > table["id"].array.take(ends[:, 1]))
    is_backwards = np.where(first == second, has_higher_id, first > second)
    x, y = np.where(is_backwards[:, None], ends[:, ::-1], ends).T
    other_columns = links[kept].drop(columns=["start", "end"]).reset_index(drop=True)
    named = pair_table(table, x, y).join(other_columns)
    return named.sort_values(["graph", "other_graph", "id", "other_id"], ignore_index=True)
