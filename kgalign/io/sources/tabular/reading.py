"""From a graph's files of tables to what they say."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError, KgalignError, NoIdError
from kgalign.data.progress import log
from kgalign.data.settings import Columns
from kgalign.io.ids import among
from kgalign.io.sources.relational.joining import related_statements
from kgalign.io.sources.statements import Statements
from kgalign.io.sources.tabular import kinds
from kgalign.io.sources.tabular.cleaning import without_footers, without_marks
from kgalign.io.sources.tabular.header_row import table_of
from kgalign.io.sources.tabular.layouts import Layout, Records
from kgalign.io.sources.tabular.partitions import joined_parts
from kgalign.io.sources.tools import apoc, graphml, graphrag, neo4j_admin
from kgalign.io.streams.compression import suffix_of
from kgalign.io.tables.formats import read_rows
from kgalign.io.tables.frames import ROW_NUMBER
from kgalign.io.tables.table import Table

GRAPH_FORMATS: dict[str, Callable[[Path], list[Layout]]] = {".graphml": graphml.read_graphml}
"""These formats hold a whole graph, and say themselves what is a node and what an edge."""

EXPORT_RECOGNISERS: tuple[Callable[[Table], list[Layout] | None], ...] = (graphrag.layouts_of, apoc.layouts_of)
"""Each returns the nodes and edges of a table that its program wrote, and None for any other table."""


@dataclass
class GraphTables:
    layouts: list[Layout] = field(default_factory=list)
    of_admin: list[Table] = field(default_factory=list)
    """These tables have neo4j-admin's headers, which say all about their columns."""
    frames: dict[Path, Table] = field(default_factory=dict)
    """The tables that may be known by the numbers of their rows, as those from memory are, before any cleaning."""


class TableReader:
    """Reads the tables of one graph. A file that was looked at to find the graph in its folder is not read again."""

    def __init__(self, encoding: str, options: Columns) -> None:
        self._encoding = encoding
        self._options = options
        self._tables: dict[Path, Table] = {}

    def read(self, file: Path) -> Table:
        """Return a file's table below its header."""
        if file not in self._tables:
            found = read_rows(file, self._encoding)
            self._tables[file] = found if isinstance(found, Table) else table_of(found, self._options)
        return self._tables[file]

    def read_graph(self, files: Sequence[Path], frames: Sequence[Table] = ()) -> GraphTables:
        """Read the files, and decide what each of their tables and each frame holds."""
        found = GraphTables(frames={frame.path: frame for frame in frames})
        tables = []
        for file in files:
            if read_graph_file := GRAPH_FORMATS.get(suffix_of(file)):
                found.layouts += read_graph_file(file)
            else:
                tables.append(self.read(file))
        self._tables.clear()
        undecided = []
        empty = []
        tables = joined_parts(tables)
        if self._options.number_rows:
            found.frames |= {own.path: replace(own, row_numbers=range(1, len(own.cells) + 1)) for own in tables}
        for table in [*tables, *frames]:
            if neo4j_admin.is_admin(table.columns):
                found.of_admin.append(table)
            elif table.cells.empty:
                empty.append(table)
            elif (exported := exported_layouts(table)) is not None:
                found.layouts += exported
            else:
                undecided.append(without_marks(table))
        if empty and not (found.layouts or found.of_admin or undecided):
            raise InputError(empty[0].path, None, "has no rows below its header")
        for table in empty:
            log.warning("%s has no rows below its header", table.path)
        _check_named_tables(self._options, [*undecided, *empty])
        found.layouts += map(_without_footers, kinds.layouts_of(undecided, self._options))
        return found


def table_statements(tables: GraphTables, options: Columns) -> list[Statements]:
    """Return what a graph's tables say. A node of neo4j-admin's files may not share its id with another table's row."""
    related = _related_statements(tables, options)
    imported = neo4j_admin.admin_statements(tables.of_admin, options)
    of_entities = [found for found in related if found.readings[0].kind == "entities"]
    for first, second in product(of_entities + imported, imported):
        if first is second:
            continue
        is_shared = among(second.entities["id"], first.entities["id"])
        if is_shared.any():
            line = is_shared.idxmax()
            cause = f"the id {second.entities['id'][line]!r} is in {first.path.name} too"
            raise InputError(second.path, line, f"{cause}; name an id space in the header, as in :ID(Person)")
    return related + imported


def _related_statements(tables: GraphTables, options: Columns) -> list[Statements]:
    """Read the related tables. Each frame that turns out to have no id is known by the numbers of its rows."""
    layouts = tables.layouts
    unnumbered = dict(tables.frames)
    while True:
        try:
            return related_statements(layouts, options)
        except NoIdError as error:
            frame = unnumbered.pop(error.path, None)
            if frame is None:
                raise
            layouts = [_numbered(frame, own.table) if own.table.path == frame.path else own for own in layouts]


def _numbered(frame: Table, cleaned: Table) -> Records:
    """Return a frame's rows under their numbers. Equal rows, of which `cleaned` has one, are then entities each."""
    footers = without_marks(frame).cells.index.difference(cleaned.cells.index)
    numbers = pd.Series(frame.row_numbers, frame.cells.index, name=ROW_NUMBER).astype("str")
    cells = without_marks(frame.with_cells(pd.concat([numbers, frame.cells], axis=1))).cells.drop(footers)
    return Records(frame.with_cells(cells[(cells[frame.columns] != "").any(axis=1)]))


def exported_layouts(table: Table) -> list[Layout] | None:
    """Return the nodes and edges of a table that another program wrote, and None for any other table."""
    for recognise in EXPORT_RECOGNISERS:
        layouts = recognise(table)
        if layouts is not None:
            return layouts
    return None


def _check_named_tables(options: Columns, tables: Sequence[Table]) -> None:
    if not isinstance(options.kind, dict):
        return
    names = [table.name for table in tables]
    for name in options.kind:
        if name and name.casefold() not in map(str.casefold, names):
            known = ", ".join(names) or "none"
            raise KgalignError(f"--table-kind names the table {name!r}, and the tables are: {known}")


def _without_footers(layout: Layout) -> Layout:
    return replace(layout, table=without_footers(layout.table)) if isinstance(layout, Records) else layout
