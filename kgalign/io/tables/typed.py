"""Tables whose values come with their types: Parquet and JSON Lines."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet

from kgalign.data.errors import InputError
from kgalign.io.streams.lines import lines, reading, stem_of
from kgalign.io.tables.table import VALUE_SEPARATOR, Table
from kgalign.text.cells import as_text
from kgalign.text.value_types import INTEGER, MAX_LIST_ITEMS, TEXT, common_type, type_of

MAX_FIELDS = 1000
Record = tuple[int, Mapping[str, object]]  # a line's number, and its fields


def table_of_records(path: Path, records: Iterable[Record]) -> Table:
    """Make a column of each field. A nested one is called like address.city, and a list gives several values."""
    numbers: list[int] = []
    columns, types = defaultdict[str, dict[int, str]](dict), defaultdict[str, set[str]](set)
    for number, record in records:
        numbers.append(number)
        texts = defaultdict[str, list[str]](list)
        for column, value in _leaves("", record):
            texts[column].append(_text(value))
            types[column].add(type_of(value))
        for column, values in texts.items():
            columns[column][number] = VALUE_SEPARATOR.join(values)
        if len(columns) > MAX_FIELDS:
            raise InputError(
                path, number, f"over {MAX_FIELDS:,} different fields; ids belong in values, and not in keys"
            )
    index = pd.Index(numbers, "int64")
    cells = {column: pd.Series(own, dtype="str").reindex(index, fill_value="") for column, own in columns.items()}
    stated = {column: common_type(own) for column, own in types.items()}
    return Table(path, stem_of(path), pd.DataFrame(cells, index), stated)


def read_json_lines(path: Path, encoding: str) -> Table:
    def records() -> Iterator[Record]:
        for number, line in lines(path, encoding):
            if line.strip():
                record = parse_json(path, line, number)
                if not isinstance(record, dict):
                    raise InputError(path, number, "expected one JSON object on each line")
                yield number, record

    try:
        return table_of_records(path, records())
    except RecursionError:
        raise InputError(path, None, "its JSON is nested too deeply") from None


def parse_json(path: Path, text: str, line: int | None = None, exact: bool = True) -> object:
    """Parse one `line` of a file, or all of it. With `exact`, a decimal number keeps its digits."""
    try:
        return json.loads(text, parse_float=Decimal if exact else float)
    except json.JSONDecodeError as error:
        raise InputError(path, line or error.lineno, f"not JSON: {error.msg}, in column {error.colno}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(path, line, f"not JSON that kgalign can read: {error}") from None


def read_parquet(path: Path, encoding: str) -> Table:
    """Read a Parquet file, whose text is always UTF-8. Errors count its rows as lines, from 1."""
    try:
        with reading(path), path.open("rb") as file:
            source = parquet.ParquetFile(file).read()
        index = pd.RangeIndex(1, len(source) + 1)
        cells, types = {}, {}
        for heading, column in _index_first(source):
            if (
                pa.types.is_integer(column.type)
                or pa.types.is_string(column.type)
                or pa.types.is_large_string(column.type)
            ):
                texts = compute.utf8_trim_whitespace(column.cast(pa.large_string())).fill_null("")
                cells[heading] = pd.Series(texts, index, "str")
                types[heading] = INTEGER if pa.types.is_integer(column.type) else TEXT
            elif not _is_embedding(column):
                own = table_of_records(path, enumerate(({heading: value} for value in column.to_pylist()), 1))
                cells |= dict(own.cells.items())
                types |= own.types
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise InputError(path, None, f"not a Parquet file that kgalign can read ({error})") from None
    return Table(path, stem_of(path), pd.DataFrame(cells, index), types)


def _index_first(source: pa.Table) -> list[tuple[str, pa.ChunkedArray]]:
    """Return the columns, with a named index of pandas at the front. One with no name only counts the rows."""
    metadata = source.schema.pandas_metadata or {}
    index = metadata.get("index_columns", [])
    counted = [own for own in index if isinstance(own, dict) and own.get("name")]
    ranges = [(own["name"], pa.chunked_array([range(own["start"], own["stop"], own["step"])])) for own in counted]
    columns = [
        pair
        for pair in zip(source.column_names, source.columns, strict=True)
        if not pair[0].startswith("__index_level_") or not pa.types.is_integer(pair[1].type)
    ]
    return [pair for pair in ranges if len(pair[1]) == len(source)] + sorted(
        columns, key=lambda pair: pair[0] not in index
    )


def _is_embedding(column: pa.ChunkedArray) -> bool:
    if not pa.types.is_floating(getattr(column.type, "value_type", pa.null())) or pa.types.is_dictionary(column.type):
        return False
    return bool((compute.max(compute.list_value_length(column)).as_py() or 0) > MAX_LIST_ITEMS)


def _leaves(column: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(f"{column}.{key}" if column else str(key), item)
    elif isinstance(value, list):
        if len(value) <= MAX_LIST_ITEMS or not any(isinstance(item, float | Decimal) for item in value):
            for item in value:
                yield from _leaves(column, item)
    elif isinstance(value, tuple):  # an entry of one of Parquet's maps
        yield from _leaves(column, dict([value]))
    elif not (
        value is None or value == "" or isinstance(value, bytes) or (isinstance(value, float) and math.isnan(value))
    ):
        yield column, value


def _text(value: object) -> str:
    """Write a whole number without its ".0", since pandas makes floats of the ids in a column with gaps."""
    if isinstance(value, float | Decimal) and abs(float(value)) < 2**53 and value == int(value):
        return str(int(value))
    # JSON can spell half of a character, which no other text can hold.
    return as_text(value).strip().encode(errors="replace").decode()


TYPED: dict[str, Callable[[Path, str], Table]] = {
    ".parquet": read_parquet,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}
