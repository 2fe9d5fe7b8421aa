"""The cluster of each entity and relation, and how it came to be in it."""

import hashlib
from collections.abc import Iterable

import numpy as np
import pandas as pd

from kgalign.data.clusters import extended_clusters
from kgalign.data.dataset import Rows, ingested_clusters
from kgalign.data.vocabulary import BLANK, is_blank
from kgalign.match.resolver import Clustering
from kgalign.reviews.link_table import ACCEPTED, KNOWN, PREDICTED

ID_DIGITS = 16  # A merged id has this many hexadecimal digits.
COLUMNS = ["kind", "graph", "id", "name", "class", "link", "confidence"]


def crosswalk_of(
    kind: str, table: pd.DataFrame, links: pd.DataFrame, graphs: list[str], rejected: Rows, may_conflict: bool
) -> pd.DataFrame:
    """Return the COLUMNS for each row of a table of entities or relations, and four more.

    `source` is the row's graph and id in one text. `rank` orders the rows by `graphs` and then by id, and `first` is
    the cluster's row of the lowest rank. `own_id` is the id that a new cluster takes from this row if it is the first.
    """
    known = table["canon"].to_numpy()
    ingested = ingested_clusters(table)
    if may_conflict:
        labels = _clusters_of_best_links(table, links, rejected)
    else:
        labels = extended_clusters(known, links[["start", "end"]].to_numpy(np.int64))
    order = table.assign(place=pd.Index(graphs).get_indexer(table["graph"])).sort_values(["place", "id"]).index
    first = np.asarray(pd.Series(order, order).groupby(labels[order]).transform("first").sort_index(), np.int64)
    cases = [first == table.index, ingested == ingested[first], known == known[first]]
    status = np.select(cases, ["first", KNOWN, ACCEPTED], PREDICTED)

    # The members of one known cluster share the confidence of its best predicted link.
    links = links.astype({"start": "int64", "end": "int64", "confidence": float})
    used_links = links[labels[links["start"]] == labels[links["end"]]]
    best_by_row = used_links.melt("confidence", ["start", "end"]).groupby("value")["confidence"].max()
    confidences = best_by_row.reindex(table.index).groupby(known).transform("max")

    own_ids = hashed_ids(kind[0], table["graph"] + "\t" + table["id"])
    own_ids = own_ids.mask(is_blank(table["id"]), BLANK + own_ids)
    crosswalk = table[["graph", "id", "name"]].assign(kind=kind, link=status, first=first, own_id=own_ids)
    crosswalk["class"] = own_ids.array.take(first)
    crosswalk["confidence"] = confidences.where(status == PREDICTED)
    crosswalk["source"] = table["graph"] + ":" + table["id"]
    crosswalk["rank"] = np.argsort(order.to_numpy())
    return crosswalk


def hashed_ids(letter: str, texts: Iterable[str]) -> pd.Series:
    """Return an id that begins with the letter and depends only on the text, for each of the texts."""
    digests = [hashlib.sha256(text.encode()).hexdigest()[:ID_DIGITS] for text in texts]
    return letter + pd.Series(digests, dtype="str")


def _clusters_of_best_links(table: pd.DataFrame, links: pd.DataFrame, rejected: Rows) -> Rows:
    """Return each row's cluster under the links of one of the papers' methods. Where they conflict, the best win."""
    clustering = Clustering(table["graph"].tolist(), table["canon"].tolist(), rejected)
    best_first = links.sort_values("score", ascending=False, kind="stable")
    for x, y in best_first[["start", "end"]].to_numpy().tolist():
        clustering.join(x, y)
    return np.array(clustering.labels, np.int64)
