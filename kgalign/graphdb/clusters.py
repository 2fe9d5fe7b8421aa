"""Keeping the predicted edges, and the entities' property `cluster`, in step with the decisions."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import unordered_pair_codes
from kgalign.data.clusters import extended_clusters, first_members, member_matrix
from kgalign.data.dataset import Rows
from kgalign.graphdb.batching import Writer
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews.decisions import DecisionState
from kgalign.reviews.link_table import cluster_names
from kgalign.reviews.summaries import IMPLIED
from kgalign.reviews.surviving import handed_over, survives


def cluster_table(entities: pd.DataFrame, keys: Rows, predicted: pd.DataFrame) -> pd.DataFrame:
    """Return each entity's `key` and `cluster`, under `canon` and the links from row `start` to row `end`."""
    labels = extended_clusters(entities["canon"].to_numpy(), predicted[["start", "end"]].to_numpy())
    return pd.DataFrame({"key": keys, "cluster": cluster_names(entities, labels)})


def write_clusters(writer: Writer, name: str, key_limit: int, table: pd.DataFrame) -> None:
    """Give the linked entities of a `cluster_table` their property, and take it from all others."""
    writer.exhaust_over_keys("writeback/clear_clusters", key_limit, dataset=name)
    writer.write_rows("writeback/clusters", dict(table), "Clusters", dataset=name)


def follow_decisions(writer: Writer, name: str, entities: pd.DataFrame, decided: DecisionState, changed: Rows) -> None:
    """Supersede the edges that the decisions confirm or cut in the clusters of the `changed` rows, and name those anew.

    No edge may be superseded yet. The `entities` are in the order of their keys.
    """
    keys = entities["key"].to_numpy()
    rows, written = _written_links(writer, name, keys, decided.clusters, changed)
    graphs = pd.factorize(entities["graph"])[0]
    links = handed_over(written, graphs, decided)
    is_moved = (links.x != written.x) | (links.y != written.y)
    is_kept = survives(links, np.arange(len(keys)), graphs, decided)

    cut = written.where(is_moved | ~is_kept)
    writer.write_rows("review/supersede", {"start": keys[cut.x], "end": keys[cut.y]}, "Decisions", dataset=name)
    # An edge that is handed over gives way to any other between the same two entities.
    order = np.lexsort((-links.confidences, is_moved))
    firsts = order[~pd.Series(unordered_pair_codes(links.x, links.y)[order]).duplicated()]
    moved = firsts[(is_moved & is_kept)[firsts]]
    ends = {"start": written.x, "end": written.y, "new_start": links.x, "new_end": links.y}
    moves = {column: keys[own[moved]] for column, own in ends.items()}
    writer.write_rows("review/hand_over", moves, "Decisions", dataset=name, evidence=IMPLIED)

    labels = extended_clusters(first_members(decided.clusters[rows]), np.searchsorted(rows, links.ends[is_kept]))
    names = {"key": keys[rows], "cluster": cluster_names(entities.take(rows), labels)}
    writer.write_rows("writeback/clusters", names, "Decisions", dataset=name)


def _written_links(writer: Writer, name: str, keys: Rows, known: Rows, start: Rows) -> tuple[Rows, ScoredPairs]:
    """Return the rows that known links and predicted edges lead to from the rows `start`, and those edges."""
    members = member_matrix(known)
    is_reached = np.zeros(len(keys), bool)
    edges: set[tuple[int, int, float]] = set()
    while len(start):
        rows = members[np.unique(known[start])].indices
        is_reached[rows] = True
        records = writer.write_rows("review/predicted", {"key": keys[rows]}, "Decisions", dataset=name)
        edges.update(map(tuple, records))
        ends = np.searchsorted(keys, [key for record in records for key in record[:2]])
        start = ends[~is_reached[ends]]
    table = pd.DataFrame(sorted(edges), columns=["start", "end", "score"])
    x, y = np.searchsorted(keys, table[["start", "end"]].to_numpy(np.int64)).T
    return np.flatnonzero(is_reached), ScoredPairs(x, y, table["score"].to_numpy(float))
