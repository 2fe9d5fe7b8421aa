"""The values in a rule's columns, and tables without those of the ignored columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kgalign.data.rules.rule import Column, Rule, ignored_columns
from kgalign.data.vocabulary import NAMES, ending


def column_values(column: Column, entities: pd.DataFrame, attributes: pd.DataFrame) -> pd.Series:
    """Return a column's values, indexed by the rows of their entities. Of an id that is an IRI, the end counts."""
    own = entities[entities["graph"] == column.graph]
    if column.role == "id":
        return ending(own["id"])
    values = attributes[_is_in_column(column, entities, attributes)].set_index("entity")["value"]
    return pd.concat([own["name"][own["name"] != ""], values]) if column.role == "name" else values


def visible_names(rules: Sequence[Rule], entities: pd.DataFrame) -> pd.Series:
    """Return each entity's name, which is empty where a rule ignores it."""
    graphs = [column.graph for column in ignored_columns(rules) if column.role == "name"]
    return entities["name"].mask(entities["graph"].isin(graphs), "")


def visible_attributes(rules: Sequence[Rule], entities: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `attributes` that no rule ignores."""
    for column in ignored_columns(rules):
        attributes = attributes[~_is_in_column(column, entities, attributes)]
    return attributes


def _is_in_column(column: Column, entities: pd.DataFrame, attributes: pd.DataFrame) -> np.ndarray:
    """Return whether each row of `attributes` is in a column. The further names are in that of the names."""
    headings = {"attribute": [column.heading], "name": list(NAMES)}.get(column.role, [])
    is_in_graph = (entities["graph"] == column.graph).to_numpy()[attributes["entity"]]
    return np.asarray(is_in_graph & attributes["attribute"].isin(headings).to_numpy())
