"""Tables that Spark, Hive or pandas wrote as a folder of parts, such as people/state=IL/part-0.parquet."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from kgalign.io.tables.table import Table

NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_PART = re.compile(r"part-\d+.*")


def joined_parts(tables: Sequence[Table]) -> list[Table]:
    """Return the tables, with the Parquet parts of each folder as one that is named after the folder."""
    whole = []
    parts = defaultdict[Path, list[Table]](list)
    for table in tables:
        path = table.path.absolute()
        partitions = list(takewhile(lambda folder: "=" in folder.name, path.parents))
        if path.suffix == ".parquet" and (partitions or _PART.fullmatch(table.name)):
            pairs = (folder.name.split("=", 1) for folder in reversed(partitions))
            columns = {unquote(key): unquote(value).replace(NO_PARTITION, "") for key, value in pairs}
            parts[path.parents[len(partitions)]].append(table.with_cells(table.cells.assign(**columns)))
        else:
            whole.append(table)
    return whole + [_joined(folder, own) for folder, own in parts.items()]


def _joined(folder: Path, parts: list[Table]) -> Table:
    cells = pd.concat([part.cells for part in parts]).astype("str").fillna("")
    types = {column: stated for part in parts for column, stated in part.types.items()}
    return Table(folder, folder.name, cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), types)
