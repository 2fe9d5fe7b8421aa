"""From a graph's files of tables to what they say."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from kgalign.core.errors import InputError, KgalignError
from kgalign.core.progress import log
from kgalign.core.settings import Columns
from kgalign.readers.grid import DELIMITED, is_totals, read_grid
from kgalign.readers.lines import suffix_of
from kgalign.readers.sources.headings import is_numbering
from kgalign.readers.sources.statements import Statements, among
from kgalign.readers.sources.tabular import admin, exporters, kinds
from kgalign.readers.sources.tabular.graphml import GRAPHML, read_graphml
from kgalign.readers.sources.tabular.layouts import Layout, Records
from kgalign.readers.sources.tabular.related import related_statements
from kgalign.readers.table import Table
from kgalign.readers.typed import TYPED
from kgalign.readers.workbooks import WORKBOOKS

SUFFIXES = (*DELIMITED, *WORKBOOKS, *TYPED, GRAPHML)
# What Excel writes for a formula that failed, and a database for a missing value.
NO_VALUE = ("#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "\\N", "NULL")


def read_source_table(path: Path, encoding: str, said: Columns) -> Table:
    if read := TYPED.get(suffix_of(path)):
        return read(path, encoding)
    return kinds.table_of(read_grid(path, encoding), said)


def read_layouts(files: Sequence[Path], encoding: str, said: Columns) -> tuple[list[Layout], list[Table]]:
    """Return what each table holds, and apart from those the tables that have neo4j-admin's headers."""
    layouts: list[Layout] = []
    undecided, of_admin, empty = [], [], []
    for file in files:
        if suffix_of(file) == GRAPHML:
            layouts += read_graphml(file)
        elif admin.is_admin((table := read_source_table(file, encoding, said)).columns):
            of_admin.append(table)
        elif table.cells.empty:
            empty.append(table)
        elif (exported := exporters.exported_layouts(table)) is not None:
            layouts += exported
        else:
            undecided.append(table)
    if empty and len(empty) == len(files):
        raise InputError(empty[0].path, None, "has no rows below its header")
    for table in empty:
        log.warning("%s has no rows below its header", table.path)
    _check_named_tables(said, [*undecided, *empty])
    decided = kinds.layouts_of(undecided, said)
    return layouts + [_cleaned(own) if isinstance(own, Records) else own for own in decided], of_admin


def table_statements(layouts: Sequence[Layout], of_admin: Sequence[Table], said: Columns) -> list[Statements]:
    related, imported = related_statements(layouts, said), admin.admin_statements(of_admin, said)
    with_rows = [found for found in related if found.readings[0].kind == "entities"]
    for first, second in product(with_rows + imported, imported):
        if first is not second and (shared := among(second.entities["id"], first.entities["id"])).any():
            cause = f"the id {second.entities['id'][shared.idxmax()]!r} is in {first.path.name} too"
            raise InputError(
                second.path, shared.idxmax(), f"{cause}; name an id space in the header, as in :ID(Person)"
            )
    return related + imported


def _check_named_tables(said: Columns, tables: Sequence[Table]) -> None:
    names = [table.name for table in tables]
    for name in said.kind if isinstance(said.kind, dict) else ():
        if name and name.casefold() not in map(str.casefold, names):
            raise KgalignError(
                f"--table-kind names the table {name!r}, and the tables are: {', '.join(names) or 'none'}"
            )


def _cleaned(records: Records) -> Records:
    """Drop repeated rows, a last row of totals, and the marks of missing values."""
    table = records.table
    cells = table.cells.drop_duplicates()
    for column in table.columns:
        missing = cells[column].isin(NO_VALUE)
        # One row may well have NULL as its id.
        if missing.any() and not (
            column == table.columns[0] and is_numbering(column) and set(cells[column][missing]) == {"NULL"}
        ):
            cells = cells.assign(**{column: cells[column].mask(missing, "")})
    cells = cells[(cells != "").any(axis=1)]
    if len(cells) > 2 and is_totals(cells.iloc[-1]):
        log.warning("%s, line %d: a row of totals is no entity, and is left out", table.path, cells.index[-1])
        cells = cells[:-1]
    return replace(records, table=table.with_cells(cells))
