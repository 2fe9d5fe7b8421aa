"""The file formats of tables. To add one, write a module beside this one and give it a row in FORMATS."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from kgalign.io.streams.compression import suffix_of
from kgalign.io.streams.lines import all_lines
from kgalign.io.tables import delimited, excel, json_lines, parquet
from kgalign.io.tables.grid import Grid
from kgalign.io.tables.table import Table


class TableFormat(NamedTuple):
    read: Callable[[Path, str, Collection[str]], Grid | Table]
    """It takes the source, its encoding, and any headings that the caller expects.

    A format that names its own columns gives a Table. Any other gives a Grid, in which the header is yet to be found.
    """
    save: Callable[[pd.DataFrame, Path], None] | None = None


DELIMITED = TableFormat(delimited.read_delimited)
FORMATS = {
    ".csv": TableFormat(delimited.read_delimited, delimited.save_spreadsheet_csv),
    ".tsv": TableFormat(delimited.read_delimited, delimited.save_spreadsheet_tsv),
    ".txt": DELIMITED,
    ".tab": DELIMITED,
    ".xlsx": TableFormat(excel.read_workbook),
    ".xlsm": TableFormat(excel.read_workbook),
    ".parquet": TableFormat(parquet.read_parquet, parquet.save_parquet),
    ".jsonl": TableFormat(json_lines.read_json_lines),
    ".ndjson": TableFormat(json_lines.read_json_lines),
}


def is_delimited(source: Path) -> bool:
    return _format_of(source).read is delimited.read_delimited


def read_rows(source: Path, encoding: str, headings: Collection[str] = ()) -> Grid | Table:
    """Read a table in any format. `headings` are those that its header should have, if they are known."""
    return _format_of(source).read(source, encoding, headings)


def read_any_width(source: Path, encoding: str, headings: Collection[str]) -> Grid | Table:
    """Read a table that may have a single column. No separator then shows that its cells may be quoted."""
    found = read_rows(source, encoding, headings)
    if suffix_of(source) == ".csv" and isinstance(found, Grid) and all(len(cells) == 1 for _, cells in found.rows):
        return delimited.grid_of(source, all_lines(source, encoding), headings, quoted=True)
    return found


def read_grid(source: Path, encoding: str, headings: Collection[str] = ()) -> Grid:
    """Read a table in any format as rows of cells, with its header among them."""
    found = read_rows(source, encoding, headings)
    return found if isinstance(found, Grid) else Grid.of_table(found)


def save_table(table: pd.DataFrame, path: Path, format_name: str) -> None:
    """Write a table whole or not at all. `format_name` is a suffix without its dot, such as "csv"."""
    save = FORMATS[f".{format_name}"].save
    if save is None:
        raise ValueError(f"kgalign reads {format_name} files, and does not write them")
    save(table, path)


def _format_of(source: Path) -> TableFormat:
    """Return the format that a file's name shows. A file with any other name is read as delimited text."""
    file, _ = excel.file_and_sheet(source)
    return FORMATS.get(suffix_of(file), DELIMITED)
