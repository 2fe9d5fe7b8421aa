"""Records with typed, nested values, as JSON, Parquet and GraphML hold them, flattened into a table of text."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.errors import InputError
from kgalign.io.streams.compression import stem_of
from kgalign.io.tables.table import VALUE_SEPARATOR, Table
from kgalign.text.cells import as_text
from kgalign.text.value_types import MAX_LIST_ITEMS, common_type, type_of

MAX_FIELDS = 1000
MAX_EXACT_INTEGER = 2**53  # A float holds every whole number below this one exactly.

Record = tuple[int, Mapping[str, object]]
"""The number of a record's line, and its fields."""


class Flattened(NamedTuple):
    """The lines of some records, and for each field its type and its texts by line. A null has an empty text."""

    lines: list[int]
    columns: dict[str, dict[int, str]]
    types: dict[str, str]

    def texts(self, column: str) -> list[str]:
        by_line = self.columns[column]
        return [by_line.get(line, "") for line in self.lines]


def table_of_records(path: Path, records: Iterable[Record]) -> Table:
    found = flattened(path, records)
    cells = {column: pd.array(found.texts(column), dtype="str") for column in found.columns}
    frame = pd.DataFrame(cells, pd.Index(found.lines, "int64"), copy=False)
    given_lines = {column: np.fromiter(by_line, np.int64) for column, by_line in found.columns.items()}
    return Table(path, stem_of(path), frame, found.types, given_lines=given_lines)


def flattened(path: Path, records: Iterable[Record]) -> Flattened:
    """Make a column of each field. A nested one is called like address.city, and a list gives several values."""
    numbers: list[int] = []
    columns = defaultdict[str, dict[int, str]](dict)
    types = defaultdict[str, set[str]](set)
    for number, record in records:
        numbers.append(number)
        texts = defaultdict[str, list[str]](list)
        for column, value in _leaves("", record):
            own = texts[column]
            if not _is_missing(value):
                own.append(_text(value))
                types[column].add(type_of(value))
        for column, values in texts.items():
            columns[column][number] = VALUE_SEPARATOR.join(values)
        if len(columns) > MAX_FIELDS:
            cause = f"over {MAX_FIELDS:,} different fields; ids belong in values, and not in keys"
            raise InputError(path, number, cause)
    for empty in columns.keys() - types.keys():
        _spread_null(columns, empty)
    return Flattened(numbers, columns, {column: common_type(types[column]) for column in columns})


def _spread_null(columns: dict[str, dict[int, str]], empty: str) -> None:
    """Where other records nest fields in one that is null, such as address.city in address, make those null instead."""
    inner = [column for column in columns if column.startswith(f"{empty}.")]
    for column in inner:
        columns[column] = columns[empty] | columns[column]
    if inner:
        del columns[empty]


def _leaves(column: str, value: object) -> Iterator[tuple[str, object]]:
    """Yield each plain value within `value`, with the column that it belongs in."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(f"{column}.{key}" if column else str(key), item)
    elif isinstance(value, list) and not value:
        yield column, None
    elif isinstance(value, list):
        is_embedding = len(value) > MAX_LIST_ITEMS and any(isinstance(item, float | Decimal) for item in value)
        if not is_embedding:
            for item in value:
                yield from _leaves(column, item)
    elif isinstance(value, tuple):  # Parquet gives the entries of a map as pairs.
        yield from _leaves(column, dict([value]))
    elif not isinstance(value, bytes):
        yield column, value


def _is_missing(value: object) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def _text(value: object) -> str:
    """Return a value as text. A whole number has no ".0", since pandas makes floats of ids in a column with gaps."""
    if isinstance(value, float | Decimal) and abs(float(value)) < MAX_EXACT_INTEGER and value == int(value):
        return str(int(value))
    # JSON can spell half of a character, which no other text can hold.
    return as_text(value).strip().encode(errors="replace").decode()
