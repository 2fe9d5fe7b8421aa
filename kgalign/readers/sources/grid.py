"""A delimited file or a worksheet as rows of cells, before anything is known of its columns."""

import csv
import datetime
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from kgalign.core.cells import as_text
from kgalign.core.errors import InputError
from kgalign.readers.assemble import FACT_COLUMNS
from kgalign.readers.lines import all_lines, reading, suffix_of
from kgalign.readers.tables import HEADER_WITHIN, Line, as_table, split

DELIMITED, WORKBOOKS = (".csv", ".tsv", ".txt", ".tab"), (".xlsx", ".xlsm")
SAMPLE = 200  # lines that decide the separator


@dataclass(frozen=True)
class Grid:
    path: Path
    rows: list[Line]  # none is blank, and no cell has space around it

    def top(self) -> list[list[str]]:
        """The rows that could be the header."""
        return [cells for _, cells in self.rows[:HEADER_WITHIN]]

    def table(self, start: int, columns: dict[str, int], width: int, required: tuple[str, ...] = ()) -> pd.DataFrame:
        """Some columns of the rows from `start` on, indexed by line number."""
        # Files that were joined together repeat their header.
        body = (row for row in self.rows[start:] if not start or row[1] != self.rows[start - 1][1])
        return as_table(self.path, body, columns, width, [name for name in columns if name not in required])

    def named(self, needed: Sequence[str], wanted: Sequence[str] = ()) -> pd.DataFrame | None:
        """Below a header that has the `needed` columns, in any case and with spaces for _: those and any `wanted`."""
        for row, cells in enumerate(self.top()):
            header = [cell.casefold().replace(" ", "_") for cell in cells]
            if set(needed) <= set(header):
                names = [name for name in dict.fromkeys([*needed, *wanted]) if name in header]
                if repeated := [name for name in names if header.count(name) > 1]:
                    raise InputError(self.path, self.rows[row][0], f"two columns are named {repeated[0]}")
                return self.table(row + 1, {name: header.index(name) for name in names}, len(header))
        return None

    def under_header(self, row: int, required: tuple[str, ...] = ()) -> pd.DataFrame:
        """All columns, named by this row. One with no name is called by its place."""
        number, header = self.rows[row]
        names = [name or f"column {place}" for place, name in enumerate(header, 1)]
        if repeated := [name for name, count in Counter(name.casefold() for name in names).items() if count > 1]:
            raise InputError(self.path, number, f"two columns are named {repeated[0]}")
        return self.table(row + 1, {name: place for place, name in enumerate(names)}, len(names), required)


def file_of(source: Path) -> tuple[Path, str | None]:
    """book.xlsx#Sheet names a worksheet."""
    name, _, sheet = source.name.partition("#")
    return (source.with_name(name), sheet) if sheet and suffix_of(Path(name)) in WORKBOOKS else (source, None)


def read_grid(source: Path, encoding: str) -> Grid:
    path, sheet = file_of(source)
    if suffix_of(path) in WORKBOOKS:
        return _grid(source, _worksheet(path, sheet))
    return grid_of(path, all_lines(path, encoding))


def grid_of(path: Path, lines: list[str]) -> Grid:
    return _grid(path, _delimited(path, lines))


def _grid(path: Path, rows: Iterable[Line]) -> Grid:
    stripped = ((number, [cell.strip() for cell in cells]) for number, cells in rows)
    return Grid(path, [(number, cells) for number, cells in stripped if any(cells)])


def filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _delimited(path: Path, lines: list[str]) -> Iterator[Line]:
    """The separator is the one that cuts most lines into equally many cells. A comma is the likeliest to be text."""
    sample = [line[:10_000] for line in islice(filter(str.strip, lines), SAMPLE)]

    def agreement(separator: str) -> tuple[bool, int]:
        rows = [next(csv.reader([line.lower()], delimiter=separator)) for line in sample if separator in line]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return any(set(FACT_COLUMNS) <= set(map(str.strip, cells)) for cells in rows), max(widths.values(), default=0)

    separator = max("\t;|,", key=agreement)
    first = next((line for line in sample if separator in line), "")
    return split(path, lines, 1, separator, quoted=all(cell[:1] == cell[-1:] == '"' for cell in first.split("\t")))


def _worksheet(path: Path, wanted: str | None) -> list[Line]:
    from openpyxl import load_workbook

    try:
        with reading(path), path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = load_workbook(file, read_only=True, data_only=True)
            chosen = [s for s in book.worksheets if (s.title == wanted if wanted else s.sheet_state == "visible")]
            sheets = {sheet.title: rows for sheet in chosen if (rows := _cells(sheet))}
    except (BadZipFile, ValueError, TypeError, SyntaxError) as error:
        raise InputError(path, None, f"not an Excel workbook ({error})") from None
    if len(sheets) > 1 or (wanted and not chosen):
        raise InputError(path, None, f"has the sheets {', '.join(book.sheetnames)}; name one, as in {path.name}#SHEET")
    return next(iter(sheets.values()), [])


def _cells(sheet: Any) -> list[Line]:
    sheet.reset_dimensions()  # a wrong one would cut the rows short, or pad them to 16,384 cells
    found = [(n, row) for n, row in enumerate(sheet.iter_rows(values_only=True), 1) if any(c is not None for c in row)]
    return [(number, [as_text(_as_shown(cell)) for cell in row]) for number, row in found]


def _as_shown(cell: object) -> object:
    """Excel keeps a date as its midnight, and some programs write 7 as 7.0."""
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date()
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
