"""Tables that are in memory: those of pandas, Polars and Arrow, and lists of dictionaries."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from kgalign.data.argument_types import described
from kgalign.data.errors import InMemory, InputError
from kgalign.io.tables.arrow import UNNAMED_INDEX, Column, columns_of, table_of_columns
from kgalign.io.tables.nested import table_of_records
from kgalign.io.tables.table import UNNAMED, Table

Frame: TypeAlias = Any
"""A table of pandas or Polars, any object with `__arrow_c_stream__`, or a list of dictionaries."""

ROW_NUMBER = "(row)"
"""The heading of a frame's ids if it has none of its own. They say nothing of which row is which in another frame."""

FRAMES = "a DataFrame, an Arrow table or a list of dictionaries"


def is_frame(given: object) -> bool:
    """Say whether an object is a table in memory. A single column is none."""
    if isinstance(given, list | tuple):
        return bool(given) and all(isinstance(record, Mapping) for record in given)
    is_column = isinstance(given, pa.ChunkedArray) or (hasattr(type(given), "dtype") and hasattr(type(given), "name"))
    return _is_lazy(given) or (hasattr(type(given), "__arrow_c_stream__") and not is_column)


def table_of_frame(frame: Frame, name: str, place: str | None = None) -> Table:
    """Return a frame as text, as if it had been saved as Parquet. Errors call it `place`, or else by its `name`."""
    path = InMemory(place or name)
    if not is_frame(frame):
        raise InputError(path, None, f"expected {FRAMES}, and not {described(frame)}")
    try:
        if isinstance(frame, pd.DataFrame):
            table = table_of_columns(path, name, _columns_of_pandas(frame), len(frame))
            return replace(table, row_numbers=_row_numbers(frame.index))
        table = _table_of_other(path, name, frame)
    except (pa.ArrowException, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(path, None, f"not a table that kgalign can read ({error})") from None
    return replace(table, name=name, row_numbers=range(len(table.cells)))


def plain(value: object) -> object:
    """Return a value of numpy or pandas as Python's own, any collection as a list, and a missing value as None."""
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    if isinstance(value, list | tuple | pd.Series) or (isinstance(value, np.ndarray) and value.ndim):
        return [plain(item) for item in value]
    if pd.isna(value) is True:
        return None
    if isinstance(value, np.datetime64):
        return value.item() if np.datetime_data(value.dtype)[0] == "D" else pd.Timestamp(value)
    return value.item() if isinstance(value, np.generic | np.ndarray) else value


def _is_lazy(given: object) -> bool:
    return hasattr(type(given), "collect_schema") and hasattr(type(given), "collect")


def _table_of_other(path: Path, name: str, frame: Frame) -> Table:
    if _is_lazy(frame):
        try:
            frame = frame.collect()
        except Exception as error:  # The user's query may fail in any way.
            raise InputError(path, None, f"the lazy frame cannot be collected ({error})") from error
    # Polars would hand Arrow the addresses of Python's objects.
    if hasattr(frame, "to_dicts") and "Object" in map(str, frame.dtypes):
        frame = frame.to_dicts()
    if isinstance(frame, list | tuple):
        records = ({_heading(key): plain(value) for key, value in record.items()} for record in frame)
        return table_of_records(path, enumerate(records, 1))
    source = frame if isinstance(frame, pa.Table) else pa.table(frame)
    columns = [(_heading(label, place), values) for place, (label, values) in enumerate(columns_of(source), 1)]
    return table_of_columns(path, name, columns, len(source))


def _columns_of_pandas(frame: pd.DataFrame) -> list[Column]:
    """Return the columns, with the index at the front. Integers in an index with no name only count the rows."""
    labelled = []
    for number, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(number)
        if name is not None or (level.dtype.kind not in "iu" and len(level)):
            labelled.append((UNNAMED_INDEX.format(number) if name is None else name, level))
    labelled += frame.items()
    return [(_heading(label, place), _values(column)) for place, (label, column) in enumerate(labelled, 1)]


def _values(column: pd.Series | pd.Index) -> Any:
    """Return a column as Arrow's if it has one type, and else as a list. Arrow would bend mixed values to one type."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iufbmM":
        return pa.array(column.to_numpy(), from_pandas=True)
    if isinstance(dtype, pd.ArrowDtype) or (isinstance(dtype, pd.StringDtype) and dtype.storage == "pyarrow"):
        return column.array.__arrow_array__()
    return [plain(value) for value in column.tolist()]


def _heading(label: object, place: int = 0) -> str:
    """Return a column's label as text. The levels of a label are joined as the names of nested fields are."""
    parts = label if isinstance(label, tuple) else (label,)
    texts = [str(part).strip() for part in parts if plain(part) is not None]
    return ".".join(filter(None, texts)) or UNNAMED.format(place)


def _row_numbers(index: pd.Index) -> Any:
    """Return the index if it numbers the rows, and else their positions from 0."""
    is_numbering = index.dtype.kind in "iu" and index.is_unique and not index.hasnans
    return index if is_numbering else range(len(index))
