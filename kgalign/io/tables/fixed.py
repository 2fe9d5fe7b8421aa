"""Tables whose columns are known beforehand, as text indexed by line number."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from kgalign.data.errors import InputError
from kgalign.io.streams.lines import all_lines
from kgalign.io.tables.delimited import grid_of
from kgalign.io.tables.formats import read_grid
from kgalign.io.tables.grid import Grid, as_table
from kgalign.io.tables.table import Table


def read_table(
    source: Path | Table, columns: Sequence[str], encoding: str, optional: Collection[str] = ()
) -> pd.DataFrame:
    """Return the `columns` of a file or a frame whose header names them, in any order and case.

    The `optional` ones may have empty cells.
    """
    grid = Grid.of_table(source) if isinstance(source, Table) else read_grid(source, encoding, columns)
    return table_of_grid(grid, columns, optional)


def table_of_grid(grid: Grid, columns: Sequence[str], optional: Collection[str] = ()) -> pd.DataFrame:
    """Do what `read_table` does, with rows that have been read."""
    required = [column for column in columns if column not in optional]
    table = grid.columns(required_header(grid, columns, len(columns)), columns, required)
    # Files that were joined together repeat their header, perhaps in another case.
    return table[~np.all([table[column].str.lower() == column for column in columns], axis=0)]


def further_columns(grid: Grid, columns: Sequence[str]) -> list[str]:
    """Return the headings that stand beside the `columns`, if a header names those."""
    row = grid.header_with(columns)
    if row is None:
        return []
    places = grid.places(row, columns).values()
    return [heading for place, heading in enumerate(grid.top[row]) if heading and place not in places]


def required_header(grid: Grid, names: Sequence[str], count: int) -> int:
    """Return the row that has `count` of `names`. A file with no such row is an error."""
    row = grid.header_with(names, count)
    if row is not None:
        return row
    some = "" if count == len(names) else f"{count} of "
    expected = f"expected a header that names {some}the columns {', '.join(names)}"
    if not grid.rows:
        raise InputError(grid.path, None, f"the file is empty; {expected}")
    raise InputError(grid.path, grid.line(0), f"no header row; {expected}")


def read_pairs(path: Path, columns: tuple[str, str], encoding: str) -> pd.DataFrame:
    """Return two columns, with a header that names them or with none. Spaces may stand in for a separator."""
    grid = grid_of(path, all_lines(path, encoding), columns, spaces=True)
    row = grid.header_with(columns)
    return grid.without_header(0, columns).cells if row is None else grid.columns(row, columns, columns)


def read_headerless(path: Path, columns: Sequence[str], encoding: str, spare: int = 0) -> pd.DataFrame:
    """Read a benchmark's file: tabs, no header, no quoting, and up to `spare` further columns that mean nothing."""
    rows = enumerate((line.split("\t") for line in all_lines(path, encoding)), 1)
    places = {column: place for place, column in enumerate(columns)}
    return as_table(path, rows, places, len(columns) + spare, columns)
