"""A table with named columns, whatever kind of file it came from."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from kgalign.data.errors import InputError

VALUE_SEPARATOR = "\0"  # This stands between the values of a cell that has several. No text file can hold it.
UNNAMED = "column {}"  # A column that has no heading is named by its place, from 1.


@cache
def words(heading: str) -> str:
    """Return a heading's words in lower case: prefLabel, PREF_LABEL and pref-label are all "pref label"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))).casefold()


def find(wanted: str, headings: Iterable[str]) -> str | None:
    """Return the heading that is `wanted`, in any letter case."""
    found = [heading for heading in headings if heading.casefold() == wanted.casefold()]
    return wanted if wanted in found else next(iter(found), None)


def named_columns(wanted: Iterable[str], table: str, headings: Sequence[str]) -> list[str]:
    """Return those of a table's headings that a user named, each as COLUMN or TABLE.COLUMN."""
    qualified = {f"{table}.{heading}": heading for heading in headings}
    found = []
    for text in wanted:
        if heading := find(text, headings):
            found.append(heading)
        elif qualified_heading := find(text, qualified):
            found.append(qualified[qualified_heading])
    return found


def find_heading(spellings: Sequence[str], headings: Iterable[str]) -> str | None:
    """Return the heading whose words are the earliest of `spellings` that any has."""
    by_words = {words(heading): heading for heading in reversed(list(headings))}
    return next((by_words[spelling] for spelling in spellings if spelling in by_words), None)


def each_value(cells: pd.Series) -> pd.Series:
    """Return a row for each value of each cell, under the cell's line number. Empty cells have none."""
    if cells.str.contains(VALUE_SEPARATOR, regex=False).any():
        cells = cells.str.split(VALUE_SEPARATOR, regex=False).explode().astype("str").str.strip()
    return cells[cells != ""]


@dataclass(frozen=True)
class Table:
    """Text in named columns. A table never changes; `with_cells` makes another."""

    path: Path
    name: str
    """The name of the sheet, or of the file without its suffixes."""
    cells: pd.DataFrame
    """The text, indexed by line number."""
    types: Mapping[str, str] = field(default_factory=dict)
    """The type of each column for which the file states one."""
    repeated: frozenset[str] = frozenset()
    """The headings that several columns had. Their cells are joined into one column."""
    header_line: int | None = None
    row_numbers: Sequence[int] | None = None
    """What a frame calls its lines, from the first on. They become its ids if no column holds any."""
    given_lines: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For a column of records, the lines that have the field, even as null. Every line has any other column."""

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    @cached_property
    def filled_columns(self) -> tuple[str, ...]:
        """The columns that have a value in some row."""
        return tuple(column for column in self.columns if (self.cells[column] != "").any())

    def chosen(self, wanted: Iterable[str]) -> list[str]:
        """Return those of the columns that a user named which are this table's."""
        return named_columns(wanted, self.name, self.columns)

    def is_unique(self, column: str) -> bool:
        """Say whether every row has a value of its own in this column."""
        return bool(self.cells[column].is_unique and (self.cells[column] != "").all())

    def required(self, column: str) -> pd.Series:
        """Return a column in which no cell may be empty."""
        is_empty = self.cells[column] == ""
        if is_empty.any():
            raise InputError(self.path, is_empty.idxmax(), f"nothing in the column {column}")
        return self.cells[column]

    def single(self, column: str) -> pd.Series:
        """Return a column in which each row must have exactly one value, such as an id."""
        self.refuse_repeated(column)
        cells = self.required(column)
        has_several = cells.str.contains(VALUE_SEPARATOR, regex=False)
        if has_several.any():
            raise InputError(self.path, has_several.idxmax(), f"several values in the column {column}")
        return cells

    def refuse_repeated(self, column: str) -> None:
        if column in self.repeated:
            raise InputError(self.path, self.header_line, f"two columns are named {column}; rename one")

    def with_cells(self, cells: pd.DataFrame) -> "Table":
        return replace(self, cells=cells)

    def by_given_columns(self) -> Iterator["Table"]:
        """Yield the rows that have the same fields together, with only those as columns."""
        lines = self.cells.index
        given = {column: lines.isin(own) for column, own in self.given_lines.items() if column in self.cells}
        ragged = pd.DataFrame({column: own for column, own in given.items() if not own.all()}, lines)
        if ragged.empty:
            yield self
            return
        for has, rows in ragged.groupby(list(ragged.columns), sort=False):
            lacking = ragged.columns[~np.array(has, bool)]
            yield self.with_cells(self.cells.loc[rows.index].drop(columns=lacking))

    def values(self, columns: Sequence[str]) -> pd.DataFrame:
        """Return `attribute` and `value` for each value in these columns, indexed by line number."""
        parts = [each_value(self.cells[column]).to_frame("value").assign(attribute=column) for column in columns]
        nothing = pd.DataFrame(columns=["attribute", "value"], index=pd.Index([], "int64"), dtype="str")
        return pd.concat([nothing, *parts])
