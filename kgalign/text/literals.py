"""Values as what they stand for, however they are spelled: dates, numbers, measures, phones, or else words."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import pair_codes
from kgalign.data.dataset import Rows
from kgalign.text.cell_reading import MAX_CHARACTERS, MISSING, Column, Literal, cleaned, normalise_text
from kgalign.text.column_formats import ColumnFormat, infer_format
from kgalign.text.rereading import References, reread

__all__ = ["MAX_CHARACTERS", "ColumnFormat", "Literal", "normalise_text", "read_cells", "read_column", "read_values"]


def read_column(cells: list[str], known: ColumnFormat | None = None) -> tuple[list[Literal], ColumnFormat]:
    """Return one attribute's values, and the format in which they were read.

    Unless the format is `known`, the other values decide what 1,234 or 03/04/2020 is. A tie goes to British English.
    """
    column = _read_column(cells, known)
    return column.literals, column.format


class ReadCells(NamedTuple):
    """What some cells stand for. Missing values, and an entity's repeats in one field, are left out."""

    positions: Rows
    """The cells that are left, by field."""
    numbers: Rows
    """For each of those, its place among the distinct cells."""
    cells: list[str]
    literals: list[Literal]
    """The distinct cells of each field in turn, and what they were read as."""
    formats: dict[int, ColumnFormat]


def read_cells(
    entities: Rows,
    fields: Rows,
    cells: np.ndarray,
    known: Mapping[int, ColumnFormat] | None = None,
    graphs: Mapping[int, int] | None = None,
) -> ReadCells:
    """Read cells that each belong to an entity and a field.

    The formats of some fields may be `known`. Where a field's own values leave its format open, the fields of other
    `graphs` decide. Without `graphs`, all other fields do.
    """
    known = known or {}
    positions = np.argsort(fields, kind="stable")
    numbers = np.empty(len(cells), np.int64)
    distinct: list[str] = []
    columns: dict[int, Column] = {}
    present, starts = np.unique(fields[positions], return_index=True)
    for field, own in zip(present.tolist(), np.split(positions, starts)[1:], strict=True):
        rows, own_cells = pd.factorize(cells[own])
        numbers[own] = rows + len(distinct)
        distinct += own_cells.tolist()
        columns[field] = _read_column(own_cells.tolist(), known.get(field))
    if unknown := [field for field in columns if field not in known]:
        references = References(columns, graphs)
        columns |= {field: reread(field, columns[field], references) for field in unknown}

    literals = [literal for column in columns.values() for literal in column.literals]
    texts = np.array([literal.text for literal in literals], object)
    positions = positions[(texts != "")[numbers[positions]]]
    values, _ = pd.factorize(pair_codes(fields[positions], pd.factorize(texts)[0][numbers[positions]]))
    positions = positions[~pd.Index(pair_codes(entities[positions], values)).duplicated()]
    formats = {**known, **{field: column.format for field, column in columns.items()}}
    return ReadCells(positions, numbers[positions], distinct, literals, formats)


def read_values(
    values: pd.DataFrame, graphs: Mapping[int, int] | None = None
) -> tuple[pd.DataFrame, dict[int, ColumnFormat]]:
    """Read a table of `entity`, `field` and `value`. Return it with the columns of Literal, and each field's format."""
    entities, fields = (values[column].to_numpy(np.int64) for column in ("entity", "field"))
    read = read_cells(entities, fields, values["value"].to_numpy(object), graphs=graphs)
    table = values.take(read.positions)
    literals = pd.DataFrame([MISSING, *read.literals]).take(read.numbers + 1).set_axis(table.index)
    return pd.concat([table, literals], axis=1), read.formats


def _read_column(cells: list[str], known: ColumnFormat | None) -> Column:
    cells = [cleaned(cell) for cell in cells]
    return Column.read(cells, known or infer_format(cells))
