"""Arrow's typed columns as text. Parquet files and DataFrames both take this way."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from pyarrow import compute

from kgalign.io.tables.grid import joined_values
from kgalign.io.tables.nested import flattened
from kgalign.io.tables.table import Table
from kgalign.text.value_types import INTEGER, MAX_LIST_ITEMS, TEXT, common_type

UNNAMED_INDEX = "__index_level_{}__"  # pandas gives this heading to a level of an index that has no name.
_STR = pd.api.types.pandas_dtype("str")
_STRINGS = (pa.string(), pa.large_string(), pa.string_view())

Column = tuple[str, Any]
"""A heading, and an Arrow array or a list of Python's values."""


class _TextColumn(NamedTuple):
    heading: str
    texts: Any
    type: str


def table_of_columns(path: Path, name: str, columns: Iterable[Column], row_count: int) -> Table:
    """Return the columns as text, with rows counted from 1. Columns of one heading become one, as in a CSV file."""
    cells: dict[str, Any] = {}
    types = {}
    repeated = set()
    for column in columns:
        for heading, texts, stated in _as_text(path, *column):
            own = _STR.__from_arrow__(texts)
            if heading not in cells:
                cells[heading] = own
                types[heading] = stated
            elif not cells[heading].equals(own):
                cells[heading] = joined_values(pd.Series(cells[heading]), pd.Series(own)).array
                types[heading] = common_type([types[heading], stated])
                repeated.add(heading)
    index = pd.RangeIndex(1, row_count + 1)
    return Table(path, name, pd.DataFrame(cells, index, copy=False), types, frozenset(repeated))


def columns_of(source: pa.Table) -> list[Column]:
    """Return the columns, with a named index of pandas at the front. An index with no name only counts the rows."""
    metadata = source.schema.pandas_metadata or {}
    index = metadata.get("index_columns", [])
    ranges = []
    for level in index:
        # A RangeIndex is stored as its bounds, and has no column.
        if isinstance(level, dict) and level.get("name"):
            numbers = range(level["start"], level["stop"], level["step"])
            if len(numbers) == len(source):
                ranges.append((level["name"], pa.chunked_array([numbers], pa.int64())))
    stored = [
        (heading, column)
        for heading, column in zip(source.column_names, source.columns, strict=True)
        if not (heading.startswith("__index_level_") and pa.types.is_integer(column.type))
    ]
    return ranges + sorted(stored, key=lambda column: column[0] not in index)


def _as_text(path: Path, heading: str, values: Any) -> list[_TextColumn]:
    """Arrow converts integers and strings, and Python the rest, value by value. Nested values give several columns."""
    if not isinstance(values, list):
        is_integer = pa.types.is_integer(values.type)
        if is_integer or values.type in _STRINGS:
            texts = compute.utf8_trim_whitespace(values.cast(pa.large_string()))
            return [
                _TextColumn(
                    heading, texts.fill_null("") if texts.null_count else texts, INTEGER if is_integer else TEXT
                )
            ]
        values = [] if _is_embedding(values) else values.to_pylist()
    found = flattened(path, enumerate(({heading: value} for value in values), 1))
    return [_TextColumn(own, pa.array(found.texts(own), pa.large_string()), found.types[own]) for own in found.types]


def _is_embedding(column: pa.ChunkedArray) -> bool:
    item_type = getattr(column.type, "value_type", pa.null())
    if not pa.types.is_floating(item_type) or pa.types.is_dictionary(column.type):
        return False
    longest = compute.max(compute.list_value_length(column)).as_py() or 0
    return bool(longest > MAX_LIST_ITEMS)
