"""The exports of Neo4j's APOC library, which hold nodes and relationships in one CSV or JSON Lines file."""

import json
from dataclasses import replace

import pandas as pd

from kgalign.data.vocabulary import TYPE
from kgalign.io.sources.tabular.layouts import Edges, Layout, Records
from kgalign.io.tables.table import VALUE_SEPARATOR, Table

NODE_COLUMNS = {"_id", "_labels"}
EDGE_COLUMNS = {"_start", "_end", "_type"}


def layouts_of(table: Table) -> list[Layout] | None:
    """Return the nodes and the edges in a table that APOC wrote, and None for any other table."""
    if _is_json_export(table):
        table = _with_csv_headings(table)
    if NODE_COLUMNS.issubset(table.columns) or EDGE_COLUMNS.issubset(table.columns):
        return _nodes_and_edges(table)
    return None


def with_labels(table: Table, column: str) -> Table:
    """Turn a column of labels, written like :Person:Author, into types."""
    labels = table.cells[column].str.strip(":").str.replace(":", VALUE_SEPARATOR, regex=False)
    return table.with_cells(table.cells.drop(columns=column).assign(**{TYPE: labels}))


def _is_json_export(table: Table) -> bool:
    columns = set(table.columns)
    if not {"type", "id"} <= columns or columns.isdisjoint({"labels", "start.id"}):
        return False
    return set(table.cells["type"].unique()) <= {"node", "relationship"}


def _nodes_and_edges(table: Table) -> list[Layout]:
    """Split a table in which the nodes' columns come first, and then those of the relationships."""
    cells = table.cells.apply(_with_arrays_split)
    is_edge = cells["_start"] != "" if "_start" in cells else pd.Series(False, cells.index)
    # Nodes and relationships may each have a property of the same name, and no row fills both.
    table = replace(table, repeated=frozenset())
    nodes = table.with_cells(_without_empty_columns(cells[~is_edge]))
    edges = table.with_cells(_without_empty_columns(cells[is_edge].drop(columns="_id", errors="ignore")))
    layouts: list[Layout] = []
    records = None
    if "_id" in nodes.columns:
        if "_labels" in nodes.columns:
            nodes = with_labels(nodes, "_labels")
        records = Records(nodes, key=("_id",), whole_graph=True)
        layouts.append(records)
    if EDGE_COLUMNS.issubset(edges.columns):
        layouts.append(Edges(edges, "_start", "_end", "_type", nodes=records))
    return layouts


def _without_empty_columns(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.loc[:, (cells != "").any()]


def _with_csv_headings(table: Table) -> Table:
    names = {"id": "_id", "labels": "_labels", "start.id": "_start", "end.id": "_end", "label": "_type"}
    names |= {own: own.removeprefix("properties.") for own in table.columns if own.startswith("properties.")}
    names = {old: new for old, new in names.items() if old in table.columns}
    types = {names[column]: stated for column, stated in table.types.items() if column in names}
    return replace(table, cells=table.cells[list(names)].rename(columns=names), types=types)


def _with_arrays_split(cells: pd.Series) -> pd.Series:
    """Return the cells with the items of each JSON array of texts as several values."""

    def items(cell: str) -> str:
        try:
            return VALUE_SEPARATOR.join(map(str, json.loads(cell)))
        except ValueError:
            return cell

    is_array = cells.str.startswith('["')
    return cells.mask(is_array, cells[is_array].map(items)) if is_array.any() else cells
