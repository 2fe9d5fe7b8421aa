"""How a dataset's Details are stored: the facts' properties on their edges, and the values' types on the header."""

import hashlib
import json
from itertools import pairwise

import numpy as np
import pandas as pd

from kgalign.data.dataset import FACT_PROPERTIES, VALUE_TYPES, Details
from kgalign.graphdb.batching import Writer


def digest(details: Details) -> str:
    """Return a hash that ignores the order of rows."""
    found = hashlib.sha256()
    for table, columns in ((details.fact_properties, FACT_PROPERTIES), (details.value_types, VALUE_TYPES)):
        ordered = table.sort_values(list(columns))
        for column in columns:
            found.update(json.dumps(ordered[column].tolist()).encode())
    return found.hexdigest()


def types_as_json(details: Details) -> str:
    ordered = details.value_types[list(VALUE_TYPES)].sort_values(list(VALUE_TYPES))
    return json.dumps(ordered.to_dict("records"), ensure_ascii=False)


def as_lists(table: pd.DataFrame, owner: list[str]) -> pd.DataFrame:
    """Return a row for each `owner`, with the cells of every other column as a list, in their order."""
    table = table.sort_values(owner, kind="stable")
    is_first = ~table.duplicated(owner).to_numpy()
    bounds = [*np.flatnonzero(is_first).tolist(), len(table)]
    lists = table.loc[is_first, owner].reset_index(drop=True)
    for column in table.columns.drop(owner):
        cells = table[column].tolist()
        lists[column] = pd.Series([cells[low:high] for low, high in pairwise(bounds)], dtype=object)
    return lists


def property_lists(details: Details) -> pd.DataFrame:
    """Return a row for each fact that has properties."""
    ordered = details.fact_properties[list(FACT_PROPERTIES)].sort_values(list(FACT_PROPERTIES))
    return as_lists(ordered, ["subject", "relation", "object"])


def write_properties(writer: Writer, dataset: str, lists: pd.DataFrame) -> None:
    writer.write_rows("details/write", dict(lists), "Properties of facts", dataset=dataset)
