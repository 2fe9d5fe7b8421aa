"""Measuring in Cypher how far two relations overlap, by the pairs of entity clusters that they share."""

import numpy as np
import pandas as pd

from kgalign.data.clusters import merged_facts
from kgalign.data.dataset import OVERLAPS, Rows
from kgalign.graphdb.batching import read_in_batches
from kgalign.graphdb.database import Reader
from kgalign.graphdb.details import as_lists


def signature_sizes(facts: Rows, labels: Rows, relation_count: int) -> Rows:
    """Return the size of each relation's SO-signature (AlignKGC, eq. 3). Duplicates that state one fact count once."""
    pairs = pd.DataFrame(merged_facts(facts, labels, np.arange(relation_count))).drop_duplicates()
    return np.bincount(pairs[1], minlength=relation_count)


def measured_overlaps(
    database: Reader, dataset: str, keys: Rows, labels: Rows, changed: dict[str, int], sizes: pd.Series
) -> pd.DataFrame:
    """Return the columns OVERLAPS for the relations of two graphs that have any pair in common.

    `labels` are the clusters of the entities with these `keys`. `changed` gives the label, by key as text, of each
    entity whose cluster is not the ingested one. `sizes` are the `signature_sizes` by the relations' keys.
    """
    counts = _shared_pairs(database, dataset, keys, labels, changed)
    counts = counts.assign(left_size=counts["left"].map(sizes), right_size=counts["right"].map(sizes))

    def parameters(low: int, high: int) -> dict[str, object]:
        return {"dataset": dataset} | {column: counts[column].iloc[low:high].tolist() for column in counts.columns}

    records = read_in_batches(database, "read/overlap_measures", len(counts), parameters)
    found = pd.DataFrame(map(tuple, records), columns=list(OVERLAPS)).astype(OVERLAPS)
    return found.sort_values(["left", "right"], ignore_index=True)


def _shared_pairs(database: Reader, dataset: str, keys: Rows, labels: Rows, changed: dict[str, int]) -> pd.DataFrame:
    """Return the `left` and `right` relations that have any pair in common, and how many are `shared`."""
    entities = pd.DataFrame({"label": labels, "key": keys})
    # Only a fact between two linked entities can be in another graph.
    members = as_lists(entities[entities.duplicated("label", keep=False)], ["label"])["key"].tolist()

    def parameters(low: int, high: int) -> dict[str, object]:
        return {"dataset": dataset, "members": members[low:high], "clusters": changed}

    records = read_in_batches(database, "read/shared_pairs", len(members), parameters)
    counts = pd.DataFrame(map(tuple, records), columns=["left", "right", "shared"], dtype=np.int64)
    return counts.groupby(["left", "right"], as_index=False).sum()
