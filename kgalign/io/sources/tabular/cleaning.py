"""What programs put into a table that is no data: marks of missing values, rules, totals and footers."""

import numpy as np
import pandas as pd

from kgalign.data.progress import log
from kgalign.io.sources.headings import is_id_heading
from kgalign.io.tables.grid import is_totals
from kgalign.io.tables.table import Table
from kgalign.text import missing

MAX_FOOTER_ROWS = 5
MIN_ROWS_WITH_FOOTER = 3
SUM_TOLERANCE = 0.01  # A total may be the sum of numbers that are shown rounded.


def without_marks(table: Table) -> Table:
    """Empty the cells that stand for no value, and drop repeated rows and a rule of dashes below the header."""
    cells = table.cells
    for column in table.columns:
        # One row may well have NULL as its id.
        is_id = column == table.columns[0] and is_id_heading(column)
        marks = [mark for mark in missing.IN_ANY_COLUMN if mark != missing.SQL_NULL or not is_id]
        is_missing = cells[column].isin(marks)
        if is_missing.any():
            cells = cells.assign(**{column: cells[column].mask(is_missing, "")})
    if cells.iloc[0].str.fullmatch("-+").all():
        cells = cells[1:]
    return table.with_cells(cells[(cells != "").any(axis=1)].drop_duplicates())


def without_footers(table: Table) -> Table:
    """Drop the rows of a table of entities that are subtotals, and any totals and notes at its end."""
    cells = table.cells
    subtotals = cells[cells.iloc[:, 0].str.fullmatch(r"(?i)sub-?totals?:?")]
    dropped = list(subtotals.index)
    cells = cells.drop(dropped)
    for _ in range(MAX_FOOTER_ROWS):
        if len(cells) < MIN_ROWS_WITH_FOOTER or not (_ends_with_totals(cells) or _ends_with_note(cells)):
            break
        dropped.append(cells.index[-1])
        cells = cells[:-1]
    for line in sorted(dropped)[:MAX_FOOTER_ROWS]:
        log.warning("%s, line %d: a row of totals or notes is no entity, and is left out", table.path, line)
    return table.with_cells(cells)


def _ends_with_totals(cells: pd.DataFrame) -> bool:
    """Say whether the last row holds totals. In a column of names, a company called Total has numbers of its own."""
    if not is_totals(cells.iloc[-1]):
        return False
    numbers = cells.apply(pd.to_numeric, errors="coerce").astype(float).dropna(axis=1, subset=cells.index[-1:])
    is_sum = np.isclose(numbers[:-1].sum(), numbers.iloc[-1], rtol=SUM_TOLERANCE)
    return bool(numbers.empty or is_sum.any() or is_id_heading(cells.columns[0]))


def _ends_with_note(cells: pd.DataFrame) -> bool:
    """Say whether the last row is only a phrase, in a first column whose full rows have single words."""
    first = cells.iloc[:, 0]
    if len(cells.columns) < 2 or " " not in first.iloc[-1] or (cells.iloc[-1, 1:] != "").any():
        return False
    is_full = (cells.iloc[:, 1:] != "").any(axis=1)
    return bool(is_full.any() and is_id_heading(cells.columns[0]) and not first[is_full].str.contains(" ").any())
