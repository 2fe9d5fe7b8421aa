"""The tables that a switch needs, kept in the database so that any command can finish it.

They are stored as pieces of Parquet on KgaJournal nodes. That is far quicker than staging edges, and no query about a
dataset's nodes or a user's own can meet them.
"""

from collections import defaultdict
from io import BytesIO

import pandas as pd

from kgalign.graphdb.batching import Writer
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import incoming

PIECE_BYTES = 50_000

Tables = dict[str, pd.DataFrame]


def save(writer: Writer, name: str, tables: Tables) -> None:
    files = {table: rows.to_parquet(index=False, compression="zstd") for table, rows in tables.items()}
    pieces = [
        (table, offset, file[offset : offset + PIECE_BYTES])
        for table, file in files.items()
        for offset in range(0, len(file), PIECE_BYTES)
    ]
    columns = dict(pd.DataFrame(pieces, columns=["table", "offset", "data"]))
    writer.write_rows("journal/save", columns, "Staging", dataset=incoming(name))


def load(database: Database, name: str) -> Tables:
    files: dict[str, BytesIO] = defaultdict(BytesIO)
    for table, offset, data in database.read("journal/load", dataset=incoming(name)):
        files[table].seek(offset)
        files[table].write(data)
    return {table: pd.read_parquet(file) for table, file in files.items()}


def clear(writer: Writer, name: str) -> None:
    writer.exhaust("journal/clear", dataset=incoming(name))
