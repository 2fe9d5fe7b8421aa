"""The file of queries that `predict` answers."""

from pathlib import Path

import numpy as np
import pandas as pd

from kgalign.data.errors import InputError
from kgalign.io.tables.fixed import read_table

COLUMNS = ("task", "graph", "id", "argument")
TASKS = ("entity", "relation", "object", "subject")


def read_queries(path: Path, entities: pd.DataFrame, relations: pd.DataFrame, encoding: str) -> pd.DataFrame:
    """Return the distinct queries, each with the `row` of its id and, if it asks for a fact, that of its `relation`."""
    queries = read_table(path, COLUMNS, encoding)
    queries = queries.assign(task=queries["task"].str.lower()).drop_duplicates()
    if queries.empty:
        raise InputError(path, None, "no queries below the header")
    graphs = entities["graph"].unique().tolist()

    def rows_in(table: pd.DataFrame, column: str) -> np.ndarray:
        index = pd.MultiIndex.from_frame(table[["graph", "id"]])
        return np.asarray(index.get_indexer(pd.MultiIndex.from_frame(queries[["graph", column]])))

    def refuse(is_wrong: pd.Series, template: str) -> None:
        if is_wrong.any():
            line = is_wrong.idxmax()
            raise InputError(path, line, template.format(**queries.loc[line], graphs=", ".join(graphs)))

    asks_for_relation = queries["task"] == "relation"
    asks_for_fact = queries["task"].isin(["object", "subject"])
    names_a_graph = queries["argument"].isin(graphs)
    row = np.where(asks_for_relation, rows_in(relations, "id"), rows_in(entities, "id"))
    relation = rows_in(relations, "argument")
    refuse(~queries["task"].isin(TASKS), f"the task is {{task!r}}, expected one of {', '.join(TASKS)}")
    refuse(~queries["graph"].isin(graphs), "the graph is {graph!r}, expected one of {graphs}")
    refuse(asks_for_relation & (row < 0), "{graph} has no relation with the id {id!r}")
    refuse(~asks_for_relation & (row < 0), "{graph} has no entity with the id {id!r}")
    refuse(asks_for_fact & (relation < 0), "{graph} has no relation with the id {argument!r}")
    refuse(~asks_for_fact & ~names_a_graph, "the argument is {argument!r}, expected one of the graphs {graphs}")
    return queries.assign(row=row, relation=relation).reset_index(drop=True)
