"""Reading records to look up, with their names and values as an ingest of their graph would store them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from kgalign.data.errors import InMemory
from kgalign.data.rules.headings import Headings
from kgalign.data.settings import Columns
from kgalign.data.table_shapes import Reference, TableShape
from kgalign.io.lookup_columns import NAME, record_columns, record_shapes
from kgalign.io.sources.id_names import could_be_names, names_in
from kgalign.io.sources.relational.keys import BETWEEN_PARTS
from kgalign.io.sources.tabular.header_row import table_of
from kgalign.io.tables.formats import read_any_width
from kgalign.io.tables.frames import table_of_frame
from kgalign.io.tables.grid import Grid, count_filled
from kgalign.io.tables.table import Table
from kgalign.io.updates import matching
from kgalign.io.updates.descriptions import Description
from kgalign.io.updates.ids import unknown_id, whole_number
from kgalign.io.updates.rows import Row, RowReader, rows_of, values_in
from kgalign.text import missing

_MARKS = frozenset(missing.IN_ANY_COLUMN)


@dataclass(frozen=True)
class Records:
    """Records that are no entities of any dataset. They are numbered from 0, in the order of their rows."""

    ids: list[str]
    """What the user calls each record. They may repeat, or equal the ids of stored entities."""
    has_ids: bool
    """Whether those come from the graph's own id column. Any other is no evidence under a rule about ids."""
    names: list[str]
    attributes: pd.DataFrame
    """The columns `entity`, `attribute` and `value`, sorted. `entity` is a record's number."""
    facts: pd.DataFrame
    """The columns `entity`, `relation` and `object`, from foreign keys. The graph may lack the object's id."""
    lines: list[int]
    """Each record's line in its file, or its place in its list counted from 1. An empty row is no record."""
    unknown_columns: Sequence[str]

    def __len__(self) -> int:
        return len(self.ids)


def read_records(source: object, graph: str, headings: Headings, encoding: str = "utf-8") -> Records:
    """Read a file, a frame, a dictionary or a list of dictionaries that has some of the columns of `graph`."""
    shapes = record_shapes(headings)
    table = _table(source, shapes, encoding)
    shape, spellings, id_columns, unknown = record_columns(table, graph, shapes, headings)
    rows = [
        {heading: "" if row[column] in _MARKS else row[column] for column, heading in spellings.items()}
        for row in rows_of(table)
    ]
    columns = list(spellings.values())
    readers = [RowReader(shape, [column for column in columns if column != NAME or NAME in shape.columns])]
    if NAME in columns and NAME not in shape.columns:
        readers.append(RowReader(_named_by_name(shape, columns), columns))
    names = []
    values = []
    facts = []
    for number, row in enumerate(rows):
        reader = readers[-1] if row.get(NAME) else readers[0]
        description = Description()
        reader.read(row, description)
        entity = description.applied_to()
        names.append(entity.name)
        values += [(number, *value) for value in sorted(entity.values)]
        facts += [(number, own, end) for own in reader.relations for end in _objects(row, own, shape.references[own])]
    ids = _ids(table, id_columns)
    if id_columns and not any(names) and not shape.name_columns and not headings.is_plain and could_be_names(ids):
        names = names_in(pd.Series(ids, dtype="str")).tolist()
    return Records(
        ids,
        bool(shape.key) and set(shape.key) <= set(spellings.values()),
        names,
        _frame(values, "attribute", "value"),
        _frame(facts, "relation", "object"),
        table.cells.index.tolist(),
        unknown,
    )


def _table(source: object, shapes: Sequence[TableShape], encoding: str) -> Table:
    if isinstance(source, list | tuple) and not source:
        return Table(InMemory("the records"), "", pd.DataFrame())
    if not isinstance(source, str | PathLike):
        return table_of_frame([source] if isinstance(source, Mapping) else source, "", "the records")
    known = [NAME, "id", *(column for shape in shapes for column in shape.columns)]
    found = read_any_width(Path(source).expanduser(), encoding, known)
    if isinstance(found, Table):
        return found
    return _below_header(found, known)


def _below_header(grid: Grid, known: Sequence[str]) -> Table:
    row = matching.header_row(grid, known)
    if row is None and grid.rows and max(map(count_filled, grid.top)) == 1:
        row = 0
    return table_of(grid, Columns(kind="entities")) if row is None else grid.under_header(row)


def _named_by_name(shape: TableShape, columns: Sequence[str]) -> TableShape:
    """Return the shape with `name` as its name. The graph's own column of whole names still comes first."""
    if len(shape.name_columns) == 1 and shape.name_columns[0] in columns:
        return shape.model_copy(update={"further_names": (NAME, *shape.further_names)})
    return shape.model_copy(update={"name_columns": (NAME,)})


def _objects(row: Row, column: str, reference: Reference) -> list[str]:
    """Return the ids in a foreign key. A number such as 0 is kept, as only the graph can say if it is an id."""
    cells = values_in(row[column])
    if reference.is_foreign_key:
        cells = [own for own in map(whole_number, cells) if own.isdigit() or own.lower() not in missing.IN_FOREIGN_KEY]
    return sorted({unknown_id(reference, cell) for cell in cells})


def _ids(table: Table, id_columns: Sequence[str]) -> list[str]:
    if not id_columns:
        return list(map(str, range(len(table.cells)) if table.row_numbers is None else table.row_numbers))
    return list(map(BETWEEN_PARTS.join, zip(*(table.cells[column].tolist() for column in id_columns), strict=True)))


def _frame(rows: Sequence[tuple[int, str, str]], *headings: str) -> pd.DataFrame:
    numbers = np.array([row[0] for row in rows], np.int64)
    texts = {heading: pd.array([row[place] for row in rows], dtype="str") for place, heading in enumerate(headings, 1)}
    return pd.DataFrame({"entity": numbers, **texts}, copy=False)
