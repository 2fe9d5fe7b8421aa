"""Values as what they stand for, however they are spelled: dates, numbers, measures, phones, or else words."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from kgalign.text.cell_reading import MAX_CHARACTERS, MISSING, Column, Literal, cleaned, normalise_text
from kgalign.text.column_formats import ColumnFormat, infer_format
from kgalign.text.rereading import References, reread

__all__ = ["MAX_CHARACTERS", "ColumnFormat", "Literal", "is_counter", "normalise_text", "read_column", "read_values"]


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

    Missing values, repeats and counters are left out. The formats of some fields may be `known`. Where a field's own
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
        if field not in formats and is_counter(all_cells[own].tolist()):
            formats[field] = ColumnFormat(is_counter=True)
        if field in formats and formats[field].is_counter:
            continue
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


def is_counter(cells: list[str]) -> bool:
    """Return whether the values count the entities off, as 1, 2, 3 or P10, P20, P30 do. Any graph could have those."""
    matches = [re.fullmatch(r"(\D*)(\d{1,15})(\D*)", cell) for cell in cells]
    numbered = [match for match in matches if match]
    affixes = {match.group(1, 3) for match in numbered}
    if len(numbered) < max(3, len(cells)) or len(affixes) > 1:
        return False
    numbers = np.sort([int(match[2]) for match in numbered])
    steps = np.diff(numbers)
    are_years = numbers[0] > 1500 and numbers[-1] < 2100
    is_regular = 2 * (steps == steps.min()).sum() > len(steps)
    return bool(steps.all() and is_regular and not are_years)


def _read_column(cells: list[str], known: ColumnFormat | None) -> Column:
    cells = [cleaned(cell) for cell in cells]
    return Column.read(cells, known or infer_format(cells))
