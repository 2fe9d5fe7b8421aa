"""Values as what they stand for, however they are spelled: dates, numbers, measures, phones, or else words."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from kgalign.text.cell_reading import MAX_CHARACTERS, MISSING, Column, Literal, cleaned, normalise_text
from kgalign.text.column_formats import ColumnFormat, infer_format
from kgalign.text.rereading import References, reread

__all__ = ["MAX_CHARACTERS", "ColumnFormat", "Literal", "normalise_text", "read_column", "read_values"]


def read_column(cells: list[str], known: ColumnFormat | None = None) -> tuple[list[Literal], ColumnFormat]:
    """Return one attribute's values, and the format in which they were read.

    Unless the format is `known`, the other values decide what 1,234 or 03/04/2020 is. A tie goes to British English.
    """
    column = _read_column(cells, known)
    return column.literals, column.format


def read_values(
    values: pd.DataFrame, known: Mapping[int, ColumnFormat] | None = None, graphs: Mapping[int, int] | None = None
) -> tuple[pd.DataFrame, dict[int, ColumnFormat]]:
    """Read a table of `entity`, `field` and `value`. Return it with the columns of Literal, and each field's format.

    Missing values and repeats are left out. The formats of some fields may be `known`. Where a field's own
    values leave its format open, the fields of other `graphs` decide. Without `graphs`, all other fields do.
    """
    known = known or {}
    formats = dict(known)
    columns: dict[int, Column] = {}
    positions = [np.zeros(0, int)]
    literal_rows = [np.zeros(0, int)]
    literal_count = 0
    all_cells = values["value"].to_numpy(object)
    for field, own in sorted(values.groupby("field").indices.items()):
        rows, cells = pd.factorize(all_cells[own])
        columns[int(field)] = _read_column(cells.tolist(), formats.get(field))
        positions.append(own)
        literal_rows.append(rows + literal_count)
        literal_count += len(cells)

    references = References(columns, graphs)
    columns |= {field: reread(field, column, references) for field, column in columns.items() if field not in known}
    formats |= {field: column.format for field, column in columns.items()}

    literals = pd.DataFrame([MISSING, *(literal for column in columns.values() for literal in column.literals)])[1:]
    table = values.take(np.concatenate(positions))
    literals = literals.take(np.concatenate(literal_rows)).set_axis(table.index)
    table = pd.concat([table, literals], axis=1)
    return table[table["text"] != ""].drop_duplicates(["entity", "field", "text"]), formats


def _read_column(cells: list[str], known: ColumnFormat | None) -> Column:
    cells = [cleaned(cell) for cell in cells]
    return Column.read(cells, known or infer_format(cells))
