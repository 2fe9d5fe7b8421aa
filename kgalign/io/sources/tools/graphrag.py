"""The graphs that GraphRAG and LightRAG extract from text with a language model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.io.sources.tabular.layouts import Edges, Layout, Records
from kgalign.io.streams.compression import stem_of, suffix_of
from kgalign.io.tables.table import VALUE_SEPARATOR, Table

RELATED = "related to"  # An edge that only has a description gets this relation.
GRAPHRAG_TABLES = ("entities", "relationships", "create_final_entities", "create_final_relationships")
LIGHTRAG_GRAPH = "graph_chunk_entity_relation.graphml"
# These columns tell how the program came by an entity, and two entities that share them are no more alike for it.
GRAPHRAG_BOOKKEEPING = (
    *("id", "human_readable_id", "text_unit_ids", "frequency", "degree", "x", "y"),
    *("combined_degree", "source_degree", "target_degree", "rank"),
)
LIGHTRAG_BOOKKEEPING = ("entity_id", "source_id", "file_path", "created_at", "truncate", "clusters", "order")


def graph_files(files: Sequence[Path], read_table: Callable[[Path], Table]) -> list[Path]:
    """Return the graph's files in either program's output, whose other files hold texts and indexes."""

    def is_graph_table(file: Path) -> bool:
        if stem_of(file) not in GRAPHRAG_TABLES or suffix_of(file) not in (".parquet", ".csv"):
            return False
        try:
            return _is_graphrag(read_table(file))
        except InputError:
            return False  # The error is reported if the file turns out to be needed.

    return list(filter(is_graph_table, files)) or [file for file in files if file.name == LIGHTRAG_GRAPH]


def layouts_of(table: Table) -> list[Layout] | None:
    """Return GraphRAG's entities or relationships, and None for any other table.

    An entity is known by its title, as it is in the relationships. Its `id` changes whenever GraphRAG indexes again.
    """
    if not _is_graphrag(table):
        return None
    table, notes = _without_bookkeeping(table, GRAPHRAG_BOOKKEEPING, "GraphRAG")
    if "source" in table.columns:
        has_ends = (table.cells[["source", "target"]] != "").all(axis=1)
        table = table.with_cells(table.cells[has_ends])
        return [Edges(table, "source", "target", unnamed_relation=RELATED, ends_are_names=True, notes=notes)]
    title = "title" if "title" in table.columns else "name"
    table = table.with_cells(table.cells[table.cells[title] != ""])
    return [Records(table, key=(title,), name=(title,), whole_graph=True, notes=notes)]


def of_lightrag(nodes: Records, edges: Edges) -> tuple[Records, Edges] | None:
    """Return a GraphML file's nodes and edges as LightRAG means them, and None if it did not write the file."""
    if not {"entity_type", "description", "source_id"} <= set(nodes.table.columns):
        return None
    node_table, node_notes = _lightrag_table(nodes.table)
    types = node_table.cells["entity_type"]
    node_table = node_table.with_cells(
        node_table.cells.assign(entity_type=types.mask(types.str.upper() == "UNKNOWN", ""))
    )
    nodes = replace(nodes, table=node_table, name=nodes.key, notes=node_notes)
    edge_table, edge_notes = _lightrag_table(edges.table)
    return nodes, replace(edges, table=edge_table, nodes=nodes, notes=edge_notes)


def _is_graphrag(table: Table) -> bool:
    columns = set(table.columns)
    is_entities = {"type", "description"} <= columns and bool(columns & {"title", "name"})
    return "human_readable_id" in columns and (is_entities or {"source", "target"} <= columns)


def _lightrag_table(table: Table) -> tuple[Table, tuple[str, ...]]:
    def values(cells: pd.Series) -> pd.Series:
        cells = cells.str.replace("<SEP>", VALUE_SEPARATOR, regex=False)
        # Some versions leave the language model's quotes round each text.
        return cells.str.replace(r'(^|\x00)"([^\x00]*)"', r"\1\2", regex=True)

    return _without_bookkeeping(table.with_cells(table.cells.apply(values)), LIGHTRAG_BOOKKEEPING, "LightRAG")


def _without_bookkeeping(table: Table, bookkeeping: Sequence[str], program: str) -> tuple[Table, tuple[str, ...]]:
    """Return the table without these columns and without embeddings, and a note for the user on what was dropped."""
    dropped = [column for column in table.columns if column in bookkeeping or column.endswith("_embedding")]
    notes = (f"without {program}'s own {', '.join(dropped)}",) if dropped else ()
    return table.with_cells(table.cells.drop(columns=dropped)), notes
