"""Tables for spreadsheets, in which text stays text, and as Parquet."""

from pathlib import Path

import pandas as pd

from kgalign.store.files import atomically
from kgalign.text.cells import NEGATIVE_NUMBER, guarded

WIDEST = 60  # characters in a column of a worksheet


def save_table(table: pd.DataFrame, path: Path, kind: str, preamble: str = "", exact: bool = False) -> None:
    """Write a tsv, csv or parquet file. With `exact`, even a negative number is kept from being read as one."""
    with atomically(path) as draft:
        if kind == "parquet":
            table.to_parquet(draft, index=False)
            return
        table = table.assign(**{name: _harmless(cells, exact) for name, cells in table.select_dtypes("str").items()})
        # Excel reads a CSV file as UTF-8 only if it begins with the mark.
        with draft.open("w", encoding="utf-8-sig" if kind == "csv" else "utf-8", newline="") as file:
            file.write(preamble)
            table.to_csv(file, sep="," if kind == "csv" else "\t", index=False, lineterminator="\n")


def _harmless(cells: pd.Series, exact: bool) -> pd.Series:
    cells = cells.str.replace(r"[\t\r]", " ", regex=True).str.strip()
    return guarded(cells) if exact else cells.where(cells.str.fullmatch(NEGATIVE_NUMBER), guarded(cells))


def save_worksheet(table: pd.DataFrame, path: Path, choices: list[str]) -> None:
    """The first column offers `choices`."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    sheet, wrapped = (book := Workbook()).worksheets[0], Alignment(wrap_text=True, vertical="top")
    for number, (name, cells) in enumerate(table.items(), 1):
        sheet.cell(1, number, name).font = Font(bold=True)
        longest = max(map(len, "\n".join([name, *map(str, cells)]).splitlines()))
        sheet.column_dimensions[get_column_letter(number)].width = min(longest, WIDEST) + 2
        if text := cells.dtype == "str":
            # A text cell needs no guard, but reading takes one off a cell that looks guarded.
            cells = cells.mask(cells.str.startswith("'"), guarded(cells)).str.replace(
                ILLEGAL_CHARACTERS_RE, "\ufffd", regex=True
            )
        for row, value in enumerate(cells, 2):
            cell = sheet.cell(row, number, value)
            cell.alignment = wrapped
            if text:
                cell.data_type, cell.number_format = "s", "@"
    sheet.freeze_panes = "B2"
    sheet.add_data_validation(
        DataValidation("list", f'"{",".join(choices)}"', sqref=f"A2:A{len(table) + 2}", allowBlank=True)
    )
    with atomically(path) as draft:
        book.save(draft)
