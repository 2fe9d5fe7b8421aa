"""A delimited file or a worksheet as rows of cells, before anything is known of its columns."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.io.tables.table import UNNAMED, VALUE_SEPARATOR, Table
from kgalign.text.cells import guarded, unguarded

TOTALS = {"total", "totals", "grand total", "sum"}
HEADER_SEARCH_ROWS = 50  # Titles and notes may stand above the header.
SHAPE_SAMPLE_ROWS = 1000

Line = tuple[int, list[str]]
"""The number of the line on which a row begins, and the row's cells."""
Place = tuple[int, int]
"""The number of a cell's line, and the cell's index in its row."""


@dataclass(frozen=True)
class Grid:
    """Rows of cells, of which none is blank. Titles and the header are rows like the others."""

    path: Path
    name: str
    """The name of the sheet, or of the file without its suffixes."""
    rows: list[Line]
    allows_short_rows: bool = False
    """Whether the file states each cell's column, so that a short row only lacks its last cells."""
    uncalculated: list[Place] = field(default_factory=list)
    """The formulas that have no stored value."""

    @classmethod
    def of_table(cls, table: Table) -> "Grid":
        """Return a table as rows, with its header on line 0."""
        if not table.columns:
            return cls(table.path, table.name, [])
        cells = table.cells.apply(guarded)  # Reading a grid takes the guards off.
        body = zip(cells.index, cells.to_numpy().tolist(), strict=True)
        return cls(table.path, table.name, [(0, table.columns), *body])

    @cached_property
    def top(self) -> list[list[str]]:
        """The rows that could be the header, without space around their cells."""
        return [[cell.strip() for cell in cells] for _, cells in self.rows[:HEADER_SEARCH_ROWS]]

    def line(self, row: int) -> int:
        return self.rows[row][0]

    def table(self, start: int, columns: dict[str, int], width: int, required: Collection[str] = ()) -> pd.DataFrame:
        """Return some columns of the rows from `start` on, indexed by line number."""
        # Files that were joined together repeat their header.
        header = self.rows[start - 1][1] if start else []
        repeatable = header if any(map(str.isalpha, "".join(header))) else None
        body = [row for row in self.rows[start:] if row[1] != repeatable]
        self._refuse_uncalculated(body, columns)
        if not self.allows_short_rows:
            _refuse_short_rows(self.path, body, self.top[start - 1] if start else [])
        return as_table(self.path, body, columns, width, required)

    def header_with(self, names: Collection[str], count: int | None = None) -> int | None:
        """Return the first row that has all of `names`, or `count` of them, in any case and with spaces for _."""
        wanted = set(map(folded_heading, names))
        for row, cells in enumerate(self.top):
            if len(wanted.intersection(map(folded_heading, cells))) == (count or len(wanted)):
                return row
        return None

    def places(self, row: int, names: Sequence[str]) -> dict[str, int]:
        """Return the place of each of `names` that the header in this row has. None may stand there twice."""
        header = list(map(folded_heading, self.top[row]))
        present = [name for name in dict.fromkeys(names) if folded_heading(name) in header]
        for name in present:
            if header.count(folded_heading(name)) > 1:
                raise InputError(self.path, self.line(row), f"two columns are named {name}")
        return {name: header.index(folded_heading(name)) for name in present}

    def columns(self, row: int, names: Sequence[str], required: Collection[str] = ()) -> pd.DataFrame:
        """Return those of the columns `names` that the header in this row has."""
        return self.table(row + 1, self.places(row, names), len(self.top[row]), required)

    def named(self, needed: Sequence[str], wanted: Sequence[str] = ()) -> pd.DataFrame | None:
        """Return the `needed` columns and any `wanted` ones, if a header has the needed."""
        row = self.header_with(needed)
        return None if row is None else self.columns(row, [*needed, *wanted])

    def under_header(self, row: int) -> Table:
        """Return all columns, named by this row. Columns of one name become one, with several values in a cell."""
        headings = [heading or UNNAMED.format(place) for place, heading in enumerate(self.top[row], 1)]
        labels = [
            f"{heading} ({place + 1})" if heading in headings[:place] else heading
            for place, heading in enumerate(headings)
        ]
        cells = self.table(row + 1, {label: place for place, label in enumerate(labels)}, len(labels))
        first_spellings: dict[str, str] = {}
        joined: dict[str, pd.Series] = {}
        repeated = set()
        for heading, label in zip(headings, labels, strict=True):
            column = first_spellings.setdefault(heading.casefold(), heading)
            if column not in joined:
                joined[column] = cells[label]
            elif not joined[column].equals(cells[label]):
                joined[column] = joined_values(joined[column], cells[label])
                repeated.add(column)
        return Table(self.path, self.name, pd.DataFrame(joined), {}, frozenset(repeated), self.line(row))

    def without_header(self, start: int, headings: Sequence[str]) -> Table:
        """Return the rows from `start` on under these headings."""
        columns = {heading: place for place, heading in enumerate(headings)}
        return Table(self.path, self.name, self.table(start, columns, len(headings), headings))

    def _refuse_uncalculated(self, body: list[Line], columns: dict[str, int]) -> None:
        """Refuse a formula with no stored value in these columns, unless it is in a last row of totals."""
        headings = {place: heading for heading, place in columns.items()}
        found = [
            (line, place) for line, place in self.uncalculated if body and line >= body[0][0] and place in headings
        ]
        if found and not (found[0][0] == body[-1][0] and is_totals(body[-1][1])):
            line, place = found[0]
            cause = f"the formulas in the column {headings[place]} have no stored value"
            raise InputError(self.path, line, f"{cause}; open the workbook in a spreadsheet program and save it")


def shape(cell: str) -> tuple[bool, bool, bool]:
    """Say roughly what a cell holds: whether it has digits, letters, and an at sign."""
    return any(map(str.isdigit, cell)), any(map(str.isalpha, cell)), "@" in cell


def is_totals(cells: Iterable[str]) -> bool:
    """Say whether a row has a word such as "Total" first, and no other words."""
    texts = [cell.strip().casefold().rstrip(":") for cell in cells if cell.strip()]
    return bool(texts) and texts[0] in TOTALS and not any(map(str.isalpha, "".join(set(texts) - TOTALS)))


def count_filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def as_table(
    path: Path, rows: Iterable[Line], places: dict[str, int], width: int, required: Collection[str]
) -> pd.DataFrame:
    """Return the cells at `places` as columns of text, indexed by line number. No cell is read as a number."""
    needed = 1 + max((places[column] for column in required if column in places), default=0)
    numbers = []
    kept = []
    for number, cells in rows:
        if len(cells) != width:
            if not "".join(cells).strip():
                continue
            if len(cells) < needed or "".join(cells[width:]).strip():
                raise InputError(path, number, f"{_counted(cells)}, expected {', '.join(places)}")
            cells = (cells + [""] * width)[:width]
        numbers.append(number)
        kept.append(cells)
    index = pd.Index(numbers, "int64")
    columns = {column: pd.Series([row[place] for row in kept], index, "str") for column, place in places.items()}
    table = pd.DataFrame({column: unguarded(cells.str.strip()) for column, cells in columns.items()})
    table = table[(table != "").any(axis=1)]
    empty = table[[column for column in places if column in required]] == ""
    if empty.any(axis=None):
        number = empty.any(axis=1).idxmax()
        raise InputError(path, number, f"nothing in the column {empty.loc[number].idxmax()}")
    return table


def _refuse_short_rows(path: Path, body: list[Line], header: list[str]) -> None:
    """Refuse a row that lacks a cell, as nothing says which, and its values could land in the wrong columns."""
    width = max((place + 1 for place, heading in enumerate(header) if heading), default=0)
    short = [row for row in body if len(row[1]) < width]
    if not short or width < 3:  # A lone cell under two headings can only be the first.
        return
    full = [cells for _, cells in body if len(cells) >= width]
    # Some programs leave out the empty cells at the end of every row.
    trimmed = len(short) > 1 and all(cells[width - 1].strip() for cells in full)
    shapes = [
        {shape(cells[place]) for cells in full[:SHAPE_SAMPLE_ROWS] if cells[place].strip()} for place in range(width)
    ]
    for number, cells in short:
        last = shape(cells[-1])
        could_have_moved = any(last in later for later in shapes[len(cells) :])
        if not trimmed or could_have_moved or (full and last not in shapes[len(cells) - 1]):
            cause = f"{_counted(cells)}, expected {', '.join(filter(None, header))}"
            raise InputError(path, number, f"{cause}: the row is too short; an empty cell needs its separator too")


def joined_values(first: pd.Series, second: pd.Series) -> pd.Series:
    """Return cells that hold the values of two columns."""
    has_both = (first != "") & (second != "")
    return first.mask(has_both, first + VALUE_SEPARATOR) + second


def _counted(cells: list[str]) -> str:
    return "1 column" if len(cells) == 1 else f"{len(cells)} columns"


def without_blank_rows(rows: Iterable[Line]) -> list[Line]:
    return [row for row in rows if "".join(row[1]).strip()]


def folded_heading(heading: str) -> str:
    """Return a heading as it is compared with an expected one: in lower case, and with _ for a space."""
    return heading.casefold().replace(" ", "_")
