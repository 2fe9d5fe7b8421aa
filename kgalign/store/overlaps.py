"""Counting in Cypher the pairs of entity classes that two relations share."""

import numpy as np
import pandas as pd

from kgalign.core.dataset import Rows
from kgalign.store.batching import read_in_batches
from kgalign.store.database import Database
from kgalign.store.details import as_lists


def shared_pairs(database: Database, dataset: str, keys: Rows, labels: Rows, changed: dict[str, int]) -> pd.DataFrame:
    """Return the `left` and `right` relations that have any pair in common, and how many are `shared`.

    `labels` are the classes of the entities with these `keys`. `changed` gives the label, by key as text, of each
    entity whose class is not the ingested one.
    """
    entities = pd.DataFrame({"label": labels, "key": keys})
    # Only a fact between two linked entities can be in another graph.
    members = as_lists(entities[entities.duplicated("label", keep=False)], ["label"])["key"].tolist()

    def parameters(low: int, high: int) -> dict[str, object]:
        return {"dataset": dataset, "members": members[low:high], "classes": changed}

    records = read_in_batches(database, "read/shared_pairs", len(members), parameters)
    counts = pd.DataFrame(map(tuple, records), columns=["left", "right", "shared"], dtype=np.int64)
    return counts.groupby(["left", "right"], as_index=False).sum()
