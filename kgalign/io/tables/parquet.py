"""Tables in Parquet."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet

from kgalign.data.errors import InputError
from kgalign.io.streams.compression import opened, stem_of
from kgalign.io.tables.nested import table_of_records
from kgalign.io.tables.table import Table
from kgalign.store.files import atomically
from kgalign.text.value_types import INTEGER, MAX_LIST_ITEMS, TEXT

Column = tuple[str, pa.ChunkedArray]


def read_parquet(path: Path, encoding: str, headings: Collection[str]) -> Table:
    """Read a Parquet file, whose text is always UTF-8. Errors count its rows as lines, from 1."""
    try:
        with opened(path) as file:
            source = parquet.ParquetFile(file).read()
        return _as_text(path, source)
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise InputError(path, None, f"not a Parquet file that kgalign can read ({error})") from None


def save_parquet(table: pd.DataFrame, path: Path) -> None:
    with atomically(path) as draft:
        table.to_parquet(draft, index=False)


def _as_text(path: Path, source: pa.Table) -> Table:
    """Return the columns as text. Arrow converts integers and strings, and Python the rest, value by value."""
    index = pd.RangeIndex(1, len(source) + 1)
    cells = {}
    types = {}
    for heading, column in _columns(source):
        is_integer = pa.types.is_integer(column.type)
        if is_integer or pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            texts = compute.utf8_trim_whitespace(column.cast(pa.large_string())).fill_null("")
            cells[heading] = pd.Series(texts, index, "str")
            types[heading] = INTEGER if is_integer else TEXT
        elif not _is_embedding(column):
            records = ({heading: value} for value in column.to_pylist())
            flattened = table_of_records(path, enumerate(records, 1))
            cells |= dict(flattened.cells.items())
            types |= flattened.types
    return Table(path, stem_of(path), pd.DataFrame(cells, index), types)


def _columns(source: pa.Table) -> list[Column]:
    """Return the columns, with a named index of pandas at the front. An index with no name only counts the rows."""
    metadata = source.schema.pandas_metadata or {}
    index = metadata.get("index_columns", [])
    ranges = []
    for level in index:
        # A RangeIndex is stored as its bounds, and has no column.
        if isinstance(level, dict) and level.get("name"):
            numbers = range(level["start"], level["stop"], level["step"])
            if len(numbers) == len(source):
                ranges.append((level["name"], pa.chunked_array([numbers])))
    stored = [
        (heading, column)
        for heading, column in zip(source.column_names, source.columns, strict=True)
        if not (heading.startswith("__index_level_") and pa.types.is_integer(column.type))
    ]
    return ranges + sorted(stored, key=lambda column: column[0] not in index)


def _is_embedding(column: pa.ChunkedArray) -> bool:
    item_type = getattr(column.type, "value_type", pa.null())
    if not pa.types.is_floating(item_type) or pa.types.is_dictionary(column.type):
        return False
    longest = compute.max(compute.list_value_length(column)).as_py() or 0
    return bool(longest > MAX_LIST_ITEMS)
