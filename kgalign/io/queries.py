"""The file or the frame of queries that `predict` answers."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows, rows_by_id
from kgalign.data.errors import InputError
from kgalign.io.parts import normalised_names
from kgalign.io.tables.fixed import read_table
from kgalign.io.tables.frames import Frame, table_of_frame
from kgalign.io.tables.table import Table

COLUMNS = ("task", "graph", "id", "argument")
TASKS = ("entity", "relation", "object", "subject")
MAX_LISTED_IDS = 6


def read_queries(
    given: str | Path | Frame, entities: pd.DataFrame, relations: pd.DataFrame, encoding: str
) -> pd.DataFrame:
    """Return the distinct queries, each with the `row` of its id and, if it asks for a fact, that of its `relation`.

    Where a query has a name in the place of an id, the result has the id.
    """
    source = Path(given) if isinstance(given, str | PathLike) else table_of_frame(given, "the queries")
    path = source.path if isinstance(source, Table) else source
    queries = read_table(source, COLUMNS, encoding)
    queries = queries.assign(task=queries["task"].str.lower(), row=-1, relation=-1)
    if queries.empty:
        raise InputError(path, None, "no queries below the header")
    graphs = entities["graph"].unique().tolist()

    def refuse(is_wrong: pd.Series, template: str) -> None:
        if is_wrong.any():
            line = is_wrong.idxmax()
            raise InputError(path, line, template.format(**queries.loc[line], graphs=", ".join(graphs)))

    asks_for_relation = queries["task"] == "relation"
    asks_for_fact = queries["task"].isin(["object", "subject"])
    refuse(~queries["task"].isin(TASKS), f"the task is {{task!r}}, expected one of {', '.join(TASKS)}")
    refuse(~queries["graph"].isin(graphs), "the graph is {graph!r}, expected one of {graphs}")
    for is_meant, column, table, kind, row_column in (
        (asks_for_relation, "id", relations, "relation", "row"),
        (~asks_for_relation, "id", entities, "entity", "row"),
        (asks_for_fact, "argument", relations, "relation", "relation"),
    ):
        wanted = queries.loc[is_meant, ["graph", column]].set_axis(["graph", "id"], axis=1)
        rows = _rows_meant(path, wanted, table, kind)
        queries.loc[is_meant, row_column] = rows
        queries.loc[is_meant, column] = table["id"].array.take(rows)
    names_a_graph = queries["argument"].isin(graphs)
    refuse(~asks_for_fact & ~names_a_graph, "the argument is {argument!r}, expected one of the graphs {graphs}")
    return queries.drop_duplicates(ignore_index=True)


def _rows_meant(path: Path, wanted: pd.DataFrame, table: pd.DataFrame, kind: str) -> Rows:
    """Return the row of each `id`. Failing that it is a name, as it is spelled or else in any letter case."""
    rows = np.array(rows_by_id(table, wanted))
    for spelled in (normalised_names, _folded_names):
        is_open = rows < 0
        if is_open.any():
            names = table.assign(name=spelled(table["name"]))
            texts = wanted[is_open].assign(name=spelled(wanted["id"][is_open]))
            rows[is_open] = _rows_named(path, texts, names, kind)
    if (rows < 0).any():
        graph, text = wanted.iloc[rows.argmin()]
        cause = f"{graph} has no {kind} with the id {text!r}, and none of that name"
        raise InputError(path, wanted.index[rows.argmin()], cause)
    return rows


def _folded_names(names: pd.Series) -> pd.Series:
    return normalised_names(names).str.casefold()


def _rows_named(path: Path, wanted: pd.DataFrame, table: pd.DataFrame, kind: str) -> Rows:
    """Return the row that has each `graph` and `name`, or -1. A name that several have is an error."""
    named = table[["graph", "name"]].assign(row=np.arange(len(table)))
    named = named.assign(is_shared=named.duplicated(["graph", "name"], keep=False)).drop_duplicates(["graph", "name"])
    found = wanted.merge(named, how="left", on=["graph", "name"]).set_axis(wanted.index)
    is_shared = found["is_shared"].eq(True)
    if is_shared.any():
        line = is_shared.idxmax()
        graph, text, name = found.loc[line, ["graph", "id", "name"]]
        ids = sorted(table["id"][(table["graph"] == graph) & (table["name"] == name)])
        listed = ", ".join(map(repr, ids[:MAX_LISTED_IDS])) + (", …" if len(ids) > MAX_LISTED_IDS else "")
        raise InputError(path, line, f"{text!r} names more than one {kind} of {graph}; give one of the ids {listed}")
    return np.asarray(found["row"].fillna(-1), np.int64)
