"""Going between a table with a row for each item and a list for each owner."""

from typing import Any

import numpy as np
import pandas as pd


def lists_of(owners: pd.Index, item_owners: pd.Series, items: pd.Series) -> list[list[Any]]:
    """Return a list for each of the distinct `owners`, with its items in their order."""
    positions = owners.get_indexer(item_owners)
    order = np.argsort(positions, kind="stable")
    bounds = np.searchsorted(positions[order], np.arange(len(owners) + 1)).tolist()
    ordered = items.take(order).tolist()
    return [ordered[bounds[owner] : bounds[owner + 1]] for owner in range(len(owners))]


def items_of(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return `id` and `item` for each text in a column of lists."""
    lists = table[column].tolist()
    owners = np.repeat(np.arange(len(table)), [len(own) for own in lists])
    items = [item for own in lists for item in own]
    return pd.DataFrame({"id": table["id"].array.take(owners), "item": items}, dtype="str")
