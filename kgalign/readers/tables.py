"""Delimited text files as tables of text, indexed by line number. No cell is ever read as a number or as missing."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from kgalign.core.cells import unguarded
from kgalign.core.errors import InputError
from kgalign.readers.lines import all_lines

SEPARATORS = "\t,;|"
HEADER_WITHIN = 50  # lines; titles and notes may stand above it

Line = tuple[int, list[str]]

_QUOTED = r'"(?:[^"\t]|"")*+"'
_CELL = rf"(?:{_QUOTED}(?=[\t\n])|[^\t\n]*+)"
_TABBED_ROW = re.compile(rf"({_CELL}(?:\t{_CELL})*+)\n")


def read_table(path: Path, columns: Sequence[str], encoding: str, optional: Sequence[str] = ()) -> pd.DataFrame:
    """The `columns` of a file whose header names them, in any order and case. `optional` ones may have empty cells."""
    table = _read_named(path, columns, len(columns), encoding, optional)
    # Files that were joined together repeat their header.
    return table[~np.all([table[column].str.lower() == column for column in columns], axis=0)]


def read_links(path: Path, graphs: Sequence[str], encoding: str) -> pd.DataFrame:
    """The two columns that the header names after two of `graphs`."""
    return _read_named(path, graphs, 2, encoding, ())


def read_pairs(path: Path, columns: tuple[str, str], encoding: str) -> pd.DataFrame:
    """Two columns, with a header that names them or with none. Spaces may stand in for a separator."""
    lines = all_lines(path, encoding)
    filled = [line for line in lines if line.strip()]
    separator = next((mark for mark in SEPARATORS if 2 * sum(mark in line for line in filled) > len(filled)), None)
    if separator is None:
        separator, lines = "\t", ["\t".join(line.split()) for line in lines]
    if (table := below_header(path, lines, columns, 2, ())) is not None:
        return table[list(columns)]
    return as_table(path, split(path, lines, 1, separator), {column: n for n, column in enumerate(columns)}, 2, ())


def below_header(
    path: Path, lines: list[str], names: Sequence[str], count: int, optional: Sequence[str]
) -> pd.DataFrame | None:
    """The columns below the first line that holds `count` of `names`, if there is one."""
    for (number, line), separator in product(enumerate(lines[:HEADER_WITHIN], 1), SEPARATORS):
        header = [cell.strip().strip('"').casefold() for cell in line.split(separator)]
        places = {name: header.index(name.casefold()) for name in names if name.casefold() in header}
        if len(places) == count:
            if repeated := [name for name in places if header.count(name.casefold()) > 1]:
                raise InputError(path, number, f"two columns are named {repeated[0]}")
            body = split(path, lines[number:], number + 1, separator, quoted='"' in line)
            return as_table(path, body, places, len(header), optional)
    return None


def _read_named(path: Path, names: Sequence[str], count: int, encoding: str, optional: Sequence[str]) -> pd.DataFrame:
    lines = all_lines(path, encoding)
    if (table := below_header(path, lines, names, count, optional)) is not None:
        return table
    first = next((number for number, line in enumerate(lines, 1) if line.strip()), None)
    cause, wanted = "no header row" if first else "the file is empty", "" if count == len(names) else f"{count} of "
    raise InputError(path, first, f"{cause}; expected a header that names {wanted}the columns {', '.join(names)}")


def read_bare(path: Path, columns: Sequence[str], encoding: str, spare: int = 0) -> pd.DataFrame:
    """A benchmark's file: tabs, no header, no quoting, and up to `spare` further columns that mean nothing."""
    lines = enumerate((line.split("\t") for line in all_lines(path, encoding)), 1)
    return as_table(path, lines, {column: n for n, column in enumerate(columns)}, len(columns) + spare, ())


def split(path: Path, lines: list[str], start: int, separator: str, quoted: bool = False) -> Iterator[Line]:
    return _tabbed(lines, start) if separator == "\t" and not quoted else _quoted(path, lines, start, separator)


def _tabbed(lines: list[str], number: int) -> Iterator[Line]:
    """Not by the csv module, for which one stray quote would swallow the rows after it."""
    for row in _TABBED_ROW.findall("\n".join([*lines, ""])):
        cells = row.split("\t")
        yield number, list(map(_unquoted, cells)) if '"' in row else cells
        number += 1 + row.count("\n")


def _unquoted(cell: str) -> str:
    """A spreadsheet quotes a cell that holds a quote, a separator or a line break. Any other quote is text."""
    by_spreadsheet = re.fullmatch(_QUOTED, cell) and re.search('[",;\n]', cell[1:-1])
    return cell[1:-1].replace('""', '"') if by_spreadsheet else cell


def _quoted(path: Path, lines: list[str], start: int, separator: str) -> Iterator[Line]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    number = start
    try:
        for cells in reader:
            yield number, cells
            number = start + reader.line_num
    except csv.Error as error:
        raise InputError(path, number, f"a quoted cell is not closed properly ({error})") from None


def as_table(
    path: Path, lines: Iterable[Line], places: dict[str, int], width: int, optional: Sequence[str]
) -> pd.DataFrame:
    needed = 1 + max((place for column, place in places.items() if column not in optional), default=0)
    numbers, rows = [], []
    for number, cells in lines:
        if len(cells) != width:
            if not "".join(cells).strip():
                continue
            if len(cells) < needed or "".join(cells[width:]).strip():
                counted = f"{len(cells)} column{'s' * (len(cells) > 1)}"
                raise InputError(path, number, f"{counted}, expected {', '.join(places)}")
            cells = (cells + [""] * width)[:width]
        numbers.append(number)
        rows.append(cells)
    columns = {column: pd.Series([row[n] for row in rows], numbers, "str") for column, n in places.items()}
    table = pd.DataFrame({column: unguarded(cells.str.strip()) for column, cells in columns.items()})
    empty = table == ""
    table, empty = table[~empty.all(axis=1)], empty[~empty.all(axis=1)].drop(columns=list(optional))
    if empty.any(axis=None):
        number = empty.any(axis=1).idxmax()
        raise InputError(path, number, f"nothing in the column {empty.loc[number].idxmax()}")
    return table
