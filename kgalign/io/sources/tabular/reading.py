"""From a graph's files of tables to what they say."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from kgalign.data.errors import InputError, KgalignError
from kgalign.data.progress import log
from kgalign.data.settings import Columns
from kgalign.io.sources.relational.joining import related_statements
from kgalign.io.sources.statements import Statements, among
from kgalign.io.sources.tabular import kinds
from kgalign.io.sources.tabular.cleaning import without_footers, without_marks
from kgalign.io.sources.tabular.layouts import Layout, Records
from kgalign.io.sources.tabular.partitions import joined_parts
from kgalign.io.sources.tools import exporters
from kgalign.io.sources.tools import neo4j_admin as admin
from kgalign.io.sources.tools.graphml import GRAPHML, read_graphml
from kgalign.io.streams.lines import suffix_of
from kgalign.io.tables.excel import WORKBOOKS
from kgalign.io.tables.grid import DELIMITED, read_grid
from kgalign.io.tables.table import Table
from kgalign.io.tables.typed import TYPED

SUFFIXES = (*DELIMITED, *WORKBOOKS, *TYPED, GRAPHML)


def read_source_table(path: Path, encoding: str, options: Columns) -> Table:
    if read := TYPED.get(suffix_of(path)):
        return read(path, encoding)
    return kinds.table_of(read_grid(path, encoding), options)


def read_layouts(files: Sequence[Path], encoding: str, options: Columns) -> tuple[list[Layout], list[Table]]:
    """Return what each table holds, and apart from those the tables that have neo4j-admin's headers."""
    layouts: list[Layout] = []
    undecided, of_admin, empty = [], [], []
    for file in files:
        if suffix_of(file) == GRAPHML:
            layouts += read_graphml(file)
    tables = [read_source_table(file, encoding, options) for file in files if suffix_of(file) != GRAPHML]
    for table in joined_parts(tables):
        if admin.is_admin(table.columns):
            of_admin.append(table)
        elif table.cells.empty:
            empty.append(table)
        elif (exported := exporters.exported_layouts(table)) is not None:
            layouts += exported
        else:
            undecided.append(without_marks(table))
    if empty and not (layouts or undecided or of_admin):
        raise InputError(empty[0].path, None, "has no rows below its header")
    for table in empty:
        log.warning("%s has no rows below its header", table.path)
    _check_named_tables(options, [*undecided, *empty])
    decided = kinds.layouts_of(undecided, options)
    return layouts + [_without_footers(layout) for layout in decided], of_admin


def table_statements(layouts: Sequence[Layout], of_admin: Sequence[Table], options: Columns) -> list[Statements]:
    related, imported = related_statements(layouts, options), admin.admin_statements(of_admin, options)
    with_rows = [found for found in related if found.readings[0].kind == "entities"]
    for first, second in product(with_rows + imported, imported):
        if first is not second and (shared := among(second.entities["id"], first.entities["id"])).any():
            cause = f"the id {second.entities['id'][shared.idxmax()]!r} is in {first.path.name} too"
            raise InputError(
                second.path, shared.idxmax(), f"{cause}; name an id space in the header, as in :ID(Person)"
            )
    return related + imported


def _check_named_tables(options: Columns, tables: Sequence[Table]) -> None:
    names = [table.name for table in tables]
    for name in options.kind if isinstance(options.kind, dict) else ():
        if name and name.casefold() not in map(str.casefold, names):
            raise KgalignError(
                f"--table-kind names the table {name!r}, and the tables are: {', '.join(names) or 'none'}"
            )


def _without_footers(layout: Layout) -> Layout:
    return replace(layout, table=without_footers(layout.table)) if isinstance(layout, Records) else layout
