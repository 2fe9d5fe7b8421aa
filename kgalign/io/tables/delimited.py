"""Lines of text cut into cells. This is the one place that decides a file's separator."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import compute

from kgalign.data.errors import InputError
from kgalign.store.files import atomically

Line = tuple[int, list[str]]  # the number of the line on which a row begins, and its cells

SEPARATORS = "\t;|,"  # A tie goes to the first, since a comma is the likeliest to be text.
SPACES = " "
SAMPLE_LINES, SAMPLE_WIDTH = 200, 10_000
USUAL_HEADINGS = ("id", "name", "subject", "relation", "object", "source", "target")

_QUOTED = r'"(?:[^"\t]|"")*+"'
_CELL = rf"(?:{_QUOTED}(?=[\t\n])|[^\t\n]*+)"
_TABBED_ROW = re.compile(rf"({_CELL}(?:\t{_CELL})*+)\n")

CHUNK = 200_000


def separator_of(lines: list[str], headings: Collection[str], spaces: bool) -> str:
    """Return the separator that shows a header with two of `headings`, or else cuts most lines into equal rows.

    If `spaces` may stand in for one, it is SPACES where no separator cuts more than half of the lines.
    """
    sample = [line[:SAMPLE_WIDTH] for line in islice(filter(str.strip, lines), SAMPLE_LINES)]
    expected = {heading.casefold() for heading in headings or USUAL_HEADINGS}

    def fit(separator: str) -> tuple[bool, int, int]:
        quote = None if separator == "\t" else '"'
        reader = csv.reader(sample, delimiter=separator, skipinitialspace=True, quotechar=quote)
        has_header, lines_by_width, done = False, Counter[int](), 0
        with suppress(csv.Error):  # With a wrong separator, a quote may never close.
            for cells in reader:
                has_header |= len(expected & {cell.strip(' "').casefold() for cell in cells}) > 1
                if len(cells) > 1:
                    lines_by_width[len(cells)] += reader.line_num - done
                done = reader.line_num
        return has_header, max(lines_by_width.values(), default=0), lines_by_width.total()

    fits = {separator: fit(separator) for separator in SEPARATORS}
    best = max(fits, key=lambda separator: fits[separator][:2])
    has_header, _, lines_cut = fits[best]
    return SPACES if spaces and not has_header and 2 * lines_cut <= len(sample) else best


def split(path: Path, lines: list[str], separator: str, quoted: bool = False) -> Iterator[Line]:
    """Yield the rows. Between tabs a quote is mostly text, unless the format or the header says that it is `quoted`."""
    if separator == SPACES:
        return enumerate((line.split() for line in lines), 1)
    if separator == "\t" and not quoted and not _has_quoted_header(lines):
        return _tabbed(lines)
    return _quoted(path, lines, separator)


def shape(cell: str) -> tuple[bool, bool, bool]:
    """Say roughly what a cell holds: whether it has digits, letters, and an at sign."""
    return any(map(str.isdigit, cell)), any(map(str.isalpha, cell)), "@" in cell


def _has_quoted_header(lines: list[str]) -> bool:
    rows = ([cell for cell in line.split("\t") if cell] for line in lines[:SAMPLE_LINES])
    header = next((cells for cells in rows if len(cells) > 1), [""])
    return all(re.fullmatch(_QUOTED, cell) for cell in header)


def _tabbed(lines: list[str]) -> Iterator[Line]:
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


def _quoted(path: Path, lines: list[str], separator: str) -> Iterator[Line]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    number, width = 1, 0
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
    """The cells hold no tab or line break. A missing value is written as an empty cell."""
    file.write(("\t".join(table.columns) + "\n").encode())
    for start in range(0, len(table), CHUNK):
        columns = [pa.array(column).cast(pa.string()) for _, column in table.iloc[start : start + CHUNK].items()]
        lines = compute.binary_join_element_wise(*columns, "\t", null_handling="replace")
        file.write(("\n".join(lines.to_pylist()) + "\n").encode())


def save_tsv(table: pd.DataFrame, path: Path) -> None:
    # A pipe or a device, such as /dev/stdout, has to be written to. A rename would put a file in its place.
    special = path.exists() and not path.is_file()
    with nullcontext(path) if special else atomically(path) as draft, draft.open("wb") as file:
        write_tsv(table, file)
