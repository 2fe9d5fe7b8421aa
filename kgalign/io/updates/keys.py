"""Ids that an update spells otherwise than the ingested table did, and that would else pass for new entities."""

from collections.abc import Sequence

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.stored_graph import StoredGraph
from kgalign.data.table_shapes import TableShape
from kgalign.io.ids import without_point_zero
from kgalign.io.tables.table import Table
from kgalign.io.updates import matching

SAMPLE_IDS = 5000


def whole_ids(table: Table, shapes: Sequence[TableShape]) -> pd.Series | None:
    """Return a table's column of ids if each has its prefix already, as in kgalign's own output."""
    with_prefix = [shape for shape in shapes if shape.prefix and len(shape.key) == 1]
    prefixes = tuple(shape.prefix for shape in with_prefix)
    for column in matching.spellings(table.columns, [shape.key[0] for shape in with_prefix]):
        if table.cells[column].str.startswith(prefixes).all():
            return table.cells[column]
    return None


def without_prefix(table: Table, shapes: list[TableShape]) -> tuple[Table, list[TableShape]]:
    """Take a prefix that all ids have off them, and return the table with the shapes that it may then have."""
    ids = whole_ids(table, shapes)
    if ids is None:
        return table, shapes
    fitting = [shape for shape in shapes if shape.prefix and ids.str.startswith(shape.prefix).all()]
    if not fitting:
        raise InputError(table.path, None, "its ids are those of several tables; give a file for each")
    return table.with_cells(table.cells.assign(**{str(ids.name): ids.str.removeprefix(fitting[0].prefix)})), fitting


def with_whole_numbers(table: Table, shape: TableShape, stored: StoredGraph) -> Table:
    """Take the ".0" off a column of ids in which every cell has it, unless stored ids have it too."""
    for column in shape.key:
        whole = without_point_zero(table.cells[column])
        if (whole != table.cells[column]).all() and not any(".0" in own for own in stored.some_ids(SAMPLE_IDS)):
            table = table.with_cells(table.cells.assign(**{column: whole}))
    return table
