"""CSV, TSV and the like, read and written. This is the one place that decides a file's separator."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pandas as pd
import pyarrow as pa
from pyarrow import compute

from kgalign.data.errors import InputError
from kgalign.io.streams.compression import stem_of
from kgalign.io.streams.lines import all_lines
from kgalign.io.tables.grid import Grid, Line, shape, without_blank_rows
from kgalign.store.files import atomically
from kgalign.text.cells import NEGATIVE_NUMBER, guarded

SEPARATORS = "\t;|,"  # A tie goes to the first, since a comma is the likeliest to be text.
SPACES = " "
SAMPLE_LINES = 200
SAMPLE_LINE_LENGTH = 10_000
USUAL_HEADINGS = ("id", "name", "subject", "relation", "object", "source", "target")
ROWS_PER_WRITE = 200_000

_QUOTED = r'"(?:[^"\t]|"")*+"'
_CELL = rf"(?:{_QUOTED}(?=[\t\n])|[^\t\n]*+)"
_TABBED_ROW = re.compile(rf"({_CELL}(?:\t{_CELL})*+)\n")


def read_delimited(path: Path, encoding: str, headings: Collection[str]) -> Grid:
    return grid_of(path, all_lines(path, encoding), headings)


def grid_of(
    path: Path, lines: list[str], headings: Collection[str] = (), *, spaces: bool = False, quoted: bool = False
) -> Grid:
    """Cut lines into cells. Only with `spaces` may those stand in for a separator.

    Between tabs a quote is mostly text, unless the header or the caller says that the cells are `quoted`.
    """
    separator = _separator_of(lines, headings, spaces)
    rows: Iterator[Line]
    if separator == SPACES:
        rows = enumerate((line.split() for line in lines), 1)
    elif separator == "\t" and not quoted and not _has_quoted_header(lines):
        rows = _tabbed_rows(lines)
    else:
        rows = _quoted_rows(path, lines, separator)
    return Grid(path, stem_of(path), without_blank_rows(rows))


class _Fit(NamedTuple):
    """How well a separator cuts a sample of lines."""

    shows_header: bool
    lines_of_usual_width: int
    lines_cut: int


def _separator_of(lines: list[str], headings: Collection[str], spaces: bool) -> str:
    """Return the separator that shows a header with two of `headings`, or else cuts most lines into equal rows.

    If `spaces` may stand in for one, it is SPACES where no separator cuts more than half of the lines.
    """
    sample = [line[:SAMPLE_LINE_LENGTH] for line in islice(filter(str.strip, lines), SAMPLE_LINES)]
    expected = {heading.casefold() for heading in headings or USUAL_HEADINGS}
    fits = {separator: _fit(separator, sample, expected) for separator in SEPARATORS}
    best = max(fits, key=lambda separator: (fits[separator].shows_header, fits[separator].lines_of_usual_width))
    if spaces and not fits[best].shows_header and fits[best].lines_cut <= len(sample) / 2:
        return SPACES
    return best


def _fit(separator: str, sample: list[str], headings: set[str]) -> _Fit:
    quote = None if separator == "\t" else '"'
    reader = csv.reader(sample, delimiter=separator, skipinitialspace=True, quotechar=quote)
    shows_header = False
    lines_by_width = Counter[int]()
    lines_read = 0
    with suppress(csv.Error):  # With a wrong separator, a quote may never close.
        for cells in reader:
            shows_header |= len(headings & {cell.strip(' "').casefold() for cell in cells}) > 1
            if len(cells) > 1:
                lines_by_width[len(cells)] += reader.line_num - lines_read
            lines_read = reader.line_num
    return _Fit(shows_header, max(lines_by_width.values(), default=0), lines_by_width.total())


def _has_quoted_header(lines: list[str]) -> bool:
    rows = ([cell for cell in line.split("\t") if cell] for line in lines[:SAMPLE_LINES])
    header = next((cells for cells in rows if len(cells) > 1), [""])
    return all(re.fullmatch(_QUOTED, cell) for cell in header)


def _tabbed_rows(lines: list[str]) -> Iterator[Line]:
    """Cut at tabs without the csv module, for which one stray quote would swallow the rows after it."""
    number = 1
    for row in _TABBED_ROW.findall("\n".join([*lines, ""])):
        cells = row.split("\t")
        yield number, _unquoted(cells) if '"' in row else cells
        number += 1 + row.count("\n")


def _unquoted(cells: list[str]) -> list[str]:
    """Take off the quotes that a program wrote: round all of a row's texts, or round a cell that needs them."""
    texts = [cell for cell in cells if not re.fullmatch(r"[\d.,+\- ]*", cell)]
    all_quoted = len(texts) > 1 and all(re.fullmatch(_QUOTED, cell) for cell in texts)
    return [
        cell[1:-1].replace('""', '"')
        if re.fullmatch(_QUOTED, cell) and (all_quoted or re.search('[",;\n]', cell[1:-1]))
        else cell
        for cell in cells
    ]


def _quoted_rows(path: Path, lines: list[str], separator: str) -> Iterator[Line]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    width = 0
    try:
        for cells in reader:
            if reader.line_num > number and _are_rows(lines[number - 1 : reader.line_num], separator, width):
                cause = f"a quote opens here and closes on line {reader.line_num}, with whole rows between"
                raise InputError(path, number, f'{cause}; a quote that is text is written "" inside a quoted cell')
            yield number, cells
            number = reader.line_num + 1
            width = max(width, len(cells))
    except csv.Error as error:
        raise InputError(path, number, f"a quoted cell is not closed properly ({error})") from None


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Say whether the lines of one quoted row are each a row of the table, which two stray quotes have joined."""
    rows = [line.split(separator) for line in lines if line.strip()]
    if width < 2 or any(len(cells) != width or shape(cells[0]) != shape(rows[0][0]) for cells in rows):
        return False
    # Prose has a space after its commas.
    return len({cells[1].startswith(" ") for cells in rows}) == 1


def write_tsv(table: pd.DataFrame, file: BinaryIO) -> None:
    """Write the cells exactly, with no quoting, so that a reader only has to split at tabs and line ends.

    No cell may hold a tab or a line break.
    """
    _write_rows(table, file, "\t")


def save_tsv(table: pd.DataFrame, path: Path) -> None:
    """Do what `write_tsv` does, to a file that appears whole or not at all."""
    if path.exists() and not path.is_file():
        # A pipe or a device, such as /dev/stdout, has to be written to. A rename would put a file in its place.
        with path.open("wb") as file:
            write_tsv(table, file)
    else:
        with atomically(path) as draft, draft.open("wb") as file:
            write_tsv(table, file)


def save_spreadsheet_csv(table: pd.DataFrame, path: Path, guard_numbers: bool = False) -> None:
    # Excel reads a CSV file as UTF-8 only if it begins with the byte order mark.
    _save_for_spreadsheets(table, path, ",", "\ufeff", guard_numbers)


def save_spreadsheet_tsv(table: pd.DataFrame, path: Path, guard_numbers: bool = False, preamble: str = "") -> None:
    _save_for_spreadsheets(table, path, "\t", preamble, guard_numbers)


def _save_for_spreadsheets(table: pd.DataFrame, path: Path, separator: str, preamble: str, guard_numbers: bool) -> None:
    """Write a table in which no text can run as a formula, with quotes round the cells that need them.

    With `guard_numbers`, even a text such as -5 is kept from being read as a number.
    """
    texts = {name: _harmless(cells, guard_numbers) for name, cells in table.select_dtypes("str").items()}
    quoted = table.assign(**texts).astype("str").apply(_quoted_cells, separator=separator)
    quoted.columns = _quoted_cells(pd.Series(table.columns, dtype="str"), separator)
    with atomically(path) as draft, draft.open("wb") as file:
        file.write(preamble.encode())
        _write_rows(quoted, file, separator)


def _harmless(cells: pd.Series, guard_numbers: bool) -> pd.Series:
    cells = cells.str.replace(r"[\t\r]", " ", regex=True).str.strip()
    if guard_numbers:
        return guarded(cells)
    return cells.where(cells.str.fullmatch(NEGATIVE_NUMBER), guarded(cells))


def _quoted_cells(cells: pd.Series, separator: str) -> pd.Series:
    needs_quotes = cells.str.contains(f'[{separator}"\r\n]')
    return cells.mask(needs_quotes, '"' + cells.str.replace('"', '""', regex=False) + '"')


def _write_rows(table: pd.DataFrame, file: BinaryIO, separator: str) -> None:
    """Write the header and the rows, with an empty cell for a missing value. Arrow is far faster than pandas."""
    file.write((separator.join(table.columns) + "\n").encode())
    for start in range(0, len(table), ROWS_PER_WRITE):
        rows = table.iloc[start : start + ROWS_PER_WRITE]
        columns = [pa.array(cells).cast(pa.string()) for _, cells in rows.items()]
        lines = compute.binary_join_element_wise(*columns, separator, null_handling="replace")
        as_one_list = pa.ListArray.from_arrays([0, len(lines)], pa.chunked_array(lines).combine_chunks())
        file.write(compute.binary_join(as_one_list, "\n")[0].as_buffer())
        file.write(b"\n")
