"""Tables in Parquet."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from kgalign.data.errors import InputError
from kgalign.io.streams.compression import opened, stem_of
from kgalign.io.tables.arrow import columns_of, table_of_columns
from kgalign.io.tables.table import Table
from kgalign.store.files import atomically


def read_parquet(path: Path, encoding: str, headings: Collection[str]) -> Table:
    """Read a Parquet file, whose text is always UTF-8. Errors count its rows as lines, from 1."""
    try:
        with opened(path) as file:
            source = parquet.ParquetFile(file).read()
        return table_of_columns(path, stem_of(path), columns_of(source), len(source))
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise InputError(path, None, f"not a Parquet file that kgalign can read ({error})") from None


def save_parquet(table: pd.DataFrame, path: Path) -> None:
    with atomically(path) as draft:
        table.to_parquet(draft, index=False)
