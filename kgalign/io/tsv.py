"""Tables as tab-separated text, with no quoting: a reader only has to split at tabs and line ends."""

from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import compute

from kgalign.store.files import atomically

CHUNK = 200_000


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
