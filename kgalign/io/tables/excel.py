"""Excel workbooks, read with each cell as the text that it shows, and written so that text stays text."""

import datetime
import re
import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.io.streams.compression import check_expansion, opened, stem_of, suffix_of
from kgalign.io.tables.grid import Grid, Line, Place, without_blank_rows
from kgalign.store.files import atomically
from kgalign.text.cells import as_text, guarded

WORKBOOKS = (".xlsx", ".xlsm")
MAX_COLUMN_CHARACTERS = 60
COLUMN_MARGIN = 2
WORKBOOK_PART = "xl/workbook.xml"
TINT = "FFE9B8"

# A number format is read as zeros, each of which stands for a digit, and the literal text between them.
_FORMAT_PART = re.compile(r'(0)|"([^"]*)"|\\(.)|([ ()+-])')


class _Sheet(NamedTuple):
    rows: list[Line]
    uncalculated: list[Place]
    """The formulas that no spreadsheet program has worked out."""


def file_and_sheet(source: Path) -> tuple[Path, str | None]:
    """Split a source such as book.xlsx#Sheet. Any other source is a file, with None for its sheet."""
    name, _, sheet = source.name.partition("#")
    if sheet and suffix_of(Path(name)) in WORKBOOKS:
        return source.with_name(name), sheet
    return source, None


def read_workbook(source: Path, encoding: str, headings: Collection[str]) -> Grid:
    """Read the sheet that `source` names, or else the only one, or else the only one that has these `headings`."""
    path, wanted = file_and_sheet(source)
    name = wanted or stem_of(path)
    sheets = _read_sheets(path, wanted)
    grids = [
        Grid(source, name, without_blank_rows(sheet.rows), allows_short_rows=True, uncalculated=sheet.uncalculated)
        for sheet in sheets.values()
    ]
    if len(grids) < 2:
        return grids[0] if grids else Grid(source, name, [])
    fitting = [grid for grid in grids if headings and grid.header_with(headings) is not None]
    if len(fitting) != 1:
        raise _which_sheet(path, list(sheets))
    return fitting[0]


def sheet_names(path: Path) -> list[str]:
    """Return the titles of a workbook's sheets, or none if the file is no workbook. This reads no cell."""
    with suppress(OSError, BadZipFile, KeyError, ValueError, TypeError, SyntaxError), ZipFile(path) as archive:
        check_expansion(path, path.stat().st_size, archive.getinfo(WORKBOOK_PART).file_size)
        return [
            sheet.attrib["name"]
            for sheet in ElementTree.fromstring(archive.read(WORKBOOK_PART)).iterfind(".//{*}sheet")
        ]
    return []


def _read_sheets(path: Path, wanted: str | None) -> dict[str, _Sheet]:
    """Return the `wanted` sheet, or else every visible one that is not empty."""
    from openpyxl import load_workbook

    try:
        with opened(path) as file, warnings.catch_warnings(action="ignore"):
            archive = ZipFile(file)
            check_expansion(path, path.stat().st_size, sum(member.file_size for member in archive.infolist()))
            values = load_workbook(file, read_only=True, data_only=True)
            formulas = load_workbook(file, read_only=True)
            if wanted and wanted not in values.sheetnames:
                raise _which_sheet(path, values.sheetnames)
            # A program that cannot calculate may store 0 for each formula, and ask for a calculation on loading.
            manifests = [name for name in archive.namelist() if name.endswith("workbook.xml")]
            is_stale = any(b'fullCalcOnLoad="1"' in archive.read(name) for name in manifests)
            if wanted:
                chosen = [sheet for sheet in values.worksheets if sheet.title == wanted]
            else:
                chosen = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
            sheets = {sheet.title: _read_sheet(sheet, formulas[sheet.title], is_stale) for sheet in chosen}
    except (BadZipFile, ValueError, TypeError, SyntaxError) as error:
        raise InputError(path, None, f"not an Excel workbook ({error})") from None
    return {title: sheet for title, sheet in sheets.items() if sheet.rows}


def _which_sheet(path: Path, titles: list[str]) -> InputError:
    return InputError(path, None, f"has the sheets {', '.join(titles)}; name one, as in {path.name}#SHEET")


def _read_sheet(values: Any, formulas: Any, is_stale: bool) -> _Sheet:
    """Read a worksheet's `values`. Its `formulas` are read too only if some cell may lack its value."""
    from openpyxl.cell.read_only import EMPTY_CELL

    values.reset_dimensions()  # Wrong ones would cut the rows short, or pad them to 16,384 cells.
    rows = []
    suspects = set[Place]()
    for number, row in enumerate(values.iter_rows(), 1):
        texts = list(map(_as_shown, row))
        if any(texts):
            rows.append((number, texts))
        for index, cell in enumerate(row):
            lacks_value = cell.value is None or (is_stale and cell.value == 0)
            if lacks_value and cell is not EMPTY_CELL and cell.data_type == "n":
                suspects.add((number, index))
    if not suspects:
        return _Sheet(rows, [])
    formulas.reset_dimensions()
    uncalculated = [
        (number, index)
        for number, row in enumerate(formulas.iter_rows(), 1)
        for index, cell in enumerate(row)
        if cell.data_type == "f" and (number, index) in suspects
    ]
    return _Sheet(rows, uncalculated)


def _as_shown(cell: Any) -> str:
    """Return a cell's text. An error such as #N/A is no value, and a date has no midnight."""
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return as_text(value.date())
    if type(value) in (int, float) and float(value).is_integer():
        return _padded(int(value), cell.number_format or "")
    return as_text(value)


def _padded(number: int, number_format: str) -> str:
    """Write a code as a format such as 00000 or "C"000-00 shows it. Other formats only style a quantity."""
    number_format = number_format.partition(";")[0]
    parts = _FORMAT_PART.findall(number_format)
    zeros = sum(bool(zero) for zero, *_ in parts)
    if number < 0 or zeros < 2 or _FORMAT_PART.sub("", number_format):
        return str(number)
    digits = str(number).zfill(zeros)
    spare = len(digits) - zeros
    places = iter([digits[: spare + 1], *digits[spare + 1 :]])
    return "".join(next(places) if zero else "".join(text) for zero, *text in parts)


def save_worksheet(
    table: pd.DataFrame, path: Path, choices: list[str], tinted: pd.DataFrame, notes: Mapping[str, list[str]]
) -> None:
    """Write a workbook whose first sheet is the table, with `choices` in a drop-down list in its first column.

    `tinted` says of the cells in some columns whether to highlight them. Each list of `notes` gets a further sheet.
    """
    from openpyxl import Workbook
    from openpyxl.styles import PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet = book.worksheets[0]
    for number, (heading, cells) in enumerate(table.items(), 1):
        _write_column(sheet, number, heading, cells)
    fill = PatternFill("solid", fgColor=TINT)
    for row, column in zip(
        *tinted.reindex(columns=table.columns, fill_value=False).to_numpy(bool).nonzero(), strict=True
    ):
        sheet.cell(row + 2, column + 1).fill = fill
    for title, lines in notes.items():
        _write_column(book.create_sheet(title), 1, title, pd.Series(lines, dtype="str"))
    sheet.freeze_panes = "B2"
    drop_down = DataValidation("list", f'"{",".join(choices)}"', sqref=f"A2:A{len(table) + 2}", allowBlank=True)
    sheet.add_data_validation(drop_down)
    with atomically(path) as draft:
        book.save(draft)


def _write_column(sheet: Any, number: int, heading: str, cells: pd.Series) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    sheet.cell(1, number, ILLEGAL_CHARACTERS_RE.sub("\ufffd", heading)).font = Font(bold=True)
    longest_line = max(map(len, "\n".join([heading, *map(str, cells)]).splitlines()))
    sheet.column_dimensions[get_column_letter(number)].width = min(longest_line, MAX_COLUMN_CHARACTERS) + COLUMN_MARGIN
    is_text = cells.dtype == "str"
    if is_text:
        # A text cell needs no guard, but reading takes one off a cell that looks guarded.
        cells = cells.mask(cells.str.startswith("'"), guarded(cells))
        cells = cells.str.replace(ILLEGAL_CHARACTERS_RE, "\ufffd", regex=True)
    wrapped = Alignment(wrap_text=True, vertical="top")
    for row, value in enumerate(cells, 2):
        cell = sheet.cell(row, number, value)
        cell.alignment = wrapped
        if is_text:
            cell.data_type = "s"
            cell.number_format = "@"
