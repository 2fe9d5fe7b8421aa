"""The sheets of an Excel workbook, with each cell as the text that it shows."""

import datetime
import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from kgalign.data.errors import InputError
from kgalign.io.streams.compression import check_expansion
from kgalign.io.streams.lines import reading, suffix_of
from kgalign.io.tables.delimited import Line
from kgalign.text.cells import as_text

WORKBOOKS = (".xlsx", ".xlsm")
Place = tuple[int, int]  # a row's number, and a cell's index in it

# A number format is read as zeros, each of which stands for a digit, and the literal text between them.
_FORMAT_PART = re.compile(r'(0)|"([^"]*)"|\\(.)|([ ()+-])')


class Sheet(NamedTuple):
    rows: list[Line]
    uncalculated: list[Place]  # the formulas that no spreadsheet has worked out


def file_of(source: Path) -> tuple[Path, str | None]:
    """Return the file and the sheet of a source such as book.xlsx#Sheet."""
    name, _, sheet = source.name.partition("#")
    return (source.with_name(name), sheet) if sheet and suffix_of(Path(name)) in WORKBOOKS else (source, None)


def read_sheets(path: Path, wanted: str | None) -> dict[str, Sheet]:
    """Return the `wanted` sheet, or else every visible one that is not empty."""
    from openpyxl import load_workbook

    try:
        with reading(path), path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            archive = ZipFile(file)
            check_expansion(path, path.stat().st_size, sum(member.file_size for member in archive.infolist()))
            book = load_workbook(file, read_only=True, data_only=True)
            formulas = load_workbook(file, read_only=True)
            if wanted and wanted not in book.sheetnames:
                raise several_sheets(path, book.sheetnames)
            # A program that cannot calculate may store 0 for each formula, and ask for a calculation on loading.
            parts = [name for name in archive.namelist() if name.endswith("workbook.xml")]
            stale = any(b'fullCalcOnLoad="1"' in archive.read(name) for name in parts)
            chosen = [s for s in book.worksheets if (s.title == wanted if wanted else s.sheet_state == "visible")]
            sheets = {sheet.title: _sheet(sheet, formulas[sheet.title], stale) for sheet in chosen}
    except (BadZipFile, ValueError, TypeError, SyntaxError) as error:
        raise InputError(path, None, f"not an Excel workbook ({error})") from None
    return {title: sheet for title, sheet in sheets.items() if sheet.rows}


def several_sheets(path: Path, titles: list[str]) -> InputError:
    return InputError(path, None, f"has the sheets {', '.join(titles)}; name one, as in {path.name}#SHEET")


def _sheet(values: Any, formulas: Any, stale: bool) -> Sheet:
    from openpyxl.cell.read_only import EMPTY_CELL

    values.reset_dimensions()  # A wrong one would cut the rows short, or pad them to 16,384 cells.
    rows, suspects = [], set[Place]()
    for number, row in enumerate(values.iter_rows(), 1):
        if any(cells := list(map(_as_shown, row))):
            rows.append((number, cells))
        for index, cell in enumerate(row):
            if cell is not EMPTY_CELL and cell.data_type == "n" and (cell.value is None or (stale and cell.value == 0)):
                suspects.add((number, index))
    if not suspects:
        return Sheet(rows, [])
    formulas.reset_dimensions()
    cells_by_place = (
        ((number, index), cell) for number, row in enumerate(formulas.iter_rows(), 1) for index, cell in enumerate(row)
    )
    return Sheet(rows, [place for place, cell in cells_by_place if cell.data_type == "f" and place in suspects])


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
