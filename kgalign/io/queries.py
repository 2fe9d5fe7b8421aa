"""The questions that `predict` answers."""

from pathlib import Path

import numpy as np
import pandas as pd

from kgalign.data.errors import InputError
from kgalign.io.tables.fixed import read_table

COLUMNS = ("task", "graph", "id", "argument")
TASKS = ("entity", "relation", "object", "subject")


def read_queries(path: Path, entities: pd.DataFrame, relations: pd.DataFrame, encoding: str) -> pd.DataFrame:
    """The distinct queries, with `row`, that of their id, and `relation`, that of a fact query's argument."""
    queries = read_table(path, COLUMNS, encoding)
    queries = queries.assign(task=queries["task"].str.lower()).drop_duplicates()
    if queries.empty:
        raise InputError(path, None, "no queries below the header")

    def rows(table: pd.DataFrame, column: str) -> np.ndarray:
        index = pd.MultiIndex.from_frame(table[["graph", "id"]])
        return np.asarray(index.get_indexer(pd.MultiIndex.from_frame(queries[["graph", column]])))

    def refuse(wrong: pd.Series, cause: str) -> None:
        if wrong.any():
            line = wrong.idxmax()
            raise InputError(path, line, cause.format(**queries.loc[line], graphs=", ".join(graphs)))

    graphs, task = entities["graph"].unique().tolist(), queries["task"]
    of_facts = task.isin(["object", "subject"])
    row = np.where(task == "relation", rows(relations, "id"), rows(entities, "id"))
    relation = rows(relations, "argument")
    refuse(~task.isin(TASKS), f"the task is {{task!r}}, expected one of {', '.join(TASKS)}")
    refuse(~queries["graph"].isin(graphs), "the graph is {graph!r}, expected one of {graphs}")
    refuse((task == "relation") & (row < 0), "{graph} has no relation with the id {id!r}")
    refuse((task != "relation") & (row < 0), "{graph} has no entity with the id {id!r}")
    refuse(of_facts & (relation < 0), "{graph} has no relation with the id {argument!r}")
    another = queries["argument"].isin(graphs) & (queries["argument"] != queries["graph"])
    refuse(~of_facts & ~another, "the argument is {argument!r}, expected another of the graphs {graphs}")
    return queries.assign(row=row, relation=relation).reset_index(drop=True)
