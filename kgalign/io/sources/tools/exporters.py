"""Tables as particular programs write them: APOC's exports, GraphRAG's output, and LightRAG's graph."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from kgalign.data.vocabulary import TYPE
from kgalign.io.sources.tabular.layouts import Edges, Layout, Records
from kgalign.io.streams.lines import stem_of
from kgalign.io.tables.table import VALUE_SEPARATOR, Table

RELATED = "related to"  # the relation of an edge that only has a description
GRAPHRAG_TABLES = ("entities", "relationships", "create_final_entities", "create_final_relationships")
# These columns tell how the program came by an entity, and two entities that share them are no more alike for it.
GRAPHRAG_BOOKKEEPING = (
    *("id", "human_readable_id", "text_unit_ids", "frequency", "degree", "x", "y"),
    *("combined_degree", "source_degree", "target_degree", "rank"),
)
LIGHTRAG_BOOKKEEPING = ("entity_id", "source_id", "file_path", "created_at", "truncate", "clusters", "order")


def exported_layouts(table: Table) -> list[Layout] | None:
    """Return the nodes and the edges in a table that one of these programs wrote, and None for any other."""
    columns = set(table.columns)
    if is_graphrag(table):
        return [_graphrag(table)]
    if {"type", "id"} <= columns and set(table.cells["type"].unique()) <= {"node", "relationship"}:
        table = _apoc_json_as_csv(table) if columns & {"labels", "start.id"} else table
        columns = set(table.columns)
    if {"_id", "_labels"} <= columns or {"_start", "_end", "_type"} <= columns:
        return _apoc(table)
    return None


def is_graphrag(table: Table) -> bool:
    columns = set(table.columns)
    is_entities = {"type", "description"} <= columns and bool(columns & {"title", "name"})
    return "human_readable_id" in columns and (is_entities or {"source", "target"} <= columns)


def graphrag_files(files: Sequence[Path]) -> list[Path]:
    """Return the files of a folder that would hold the graph, if it is GraphRAG's."""
    return [file for file in files if stem_of(file) in GRAPHRAG_TABLES]


def of_lightrag(nodes: Records, edges: Edges) -> tuple[Records, Edges] | None:
    """Return a GraphML file's nodes and edges as LightRAG means them, and None if it did not write the file."""
    if not {"entity_type", "description", "source_id"} <= set(nodes.table.columns):
        return None

    def cleaned(table: Table) -> Table:
        cells = table.cells.apply(lambda column: column.str.replace("<SEP>", VALUE_SEPARATOR, regex=False))
        # Some versions leave the language model's quotes round each text.
        return table.with_cells(
            cells.apply(lambda column: column.str.replace(r'(^|\x00)"([^\x00]*)"', r"\1\2", regex=True))
        )

    table, notes = _without(cleaned(nodes.table), LIGHTRAG_BOOKKEEPING, "LightRAG")
    types = table.cells["entity_type"].mask(table.cells["entity_type"].str.upper() == "UNKNOWN", "")
    nodes = replace(nodes, table=table.with_cells(table.cells.assign(entity_type=types)), name=nodes.key, notes=notes)
    table, notes = _without(cleaned(edges.table), LIGHTRAG_BOOKKEEPING, "LightRAG")
    return nodes, replace(edges, table=table, nodes=nodes, notes=notes)


def with_labels(table: Table, column: str) -> Table:
    """Turn a column of labels, written like :Person:Author, into types."""
    labels = table.cells[column].str.strip(":").str.replace(":", VALUE_SEPARATOR, regex=False)
    return table.with_cells(table.cells.drop(columns=column).assign(**{TYPE: labels}))


def _graphrag(table: Table) -> Layout:
    """Know each entity by its title, as the relationships do. Its `id` changes whenever GraphRAG indexes again."""
    table, notes = _without(table, GRAPHRAG_BOOKKEEPING, "GraphRAG")
    if "source" in table.columns:
        cells = table.cells[(table.cells[["source", "target"]] != "").all(axis=1)]
        return Edges(table.with_cells(cells), "source", "target", None, RELATED, ends_are_names=True, notes=notes)
    title = "title" if "title" in table.columns else "name"
    return Records(table.with_cells(table.cells[table.cells[title] != ""]), (title,), (title,), True, notes)


def _apoc(table: Table) -> list[Layout]:
    """Split a table in which the nodes' columns come first, and then those of the relationships."""
    cells = table.cells.apply(_arrays)
    is_edge = cells["_start"] != "" if "_start" in cells else pd.Series(False, cells.index)
    # Nodes and relationships may each have a property of the same name, and no row fills both.
    table = replace(table, repeated=frozenset())
    nodes, edges = (
        table.with_cells(own.loc[:, (own != "").any()])
        for own in (cells[~is_edge], cells[is_edge].drop(columns="_id", errors="ignore"))
    )
    layouts: list[Layout] = []
    records = None
    if "_id" in nodes.columns:
        records = Records(with_labels(nodes, "_labels") if "_labels" in nodes.columns else nodes, ("_id",), (), True)
        layouts.append(records)
    if {"_start", "_end", "_type"} <= set(edges.columns):
        layouts.append(Edges(edges, "_start", "_end", "_type", nodes=records))
    return layouts


def _apoc_json_as_csv(table: Table) -> Table:
    names = {"id": "_id", "labels": "_labels", "start.id": "_start", "end.id": "_end", "label": "_type"}
    names |= {own: own.removeprefix("properties.") for own in table.columns if own.startswith("properties.")}
    names = {old: new for old, new in names.items() if old in table.columns}
    types = {names[column]: stated for column, stated in table.types.items() if column in names}
    return replace(table, cells=table.cells[list(names)].rename(columns=names), types=types)


def _arrays(cells: pd.Series) -> pd.Series:
    """Return the cells with the items of each JSON array of texts as several values."""

    def items(cell: str) -> str:
        try:
            return VALUE_SEPARATOR.join(map(str, json.loads(cell)))
        except ValueError:
            return cell

    is_array = cells.str.startswith('["')
    return cells.mask(is_array, cells[is_array].map(items)) if is_array.any() else cells


def _without(table: Table, bookkeeping: Sequence[str], program: str) -> tuple[Table, tuple[str, ...]]:
    dropped = [column for column in table.columns if column in bookkeeping or column.endswith("_embedding")]
    notes = (f"without {program}'s own {', '.join(dropped)}",) if dropped else ()
    return table.with_cells(table.cells.drop(columns=dropped)), notes
