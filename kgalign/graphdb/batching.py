"""Reads and writes of any size, as transactions of bounded size."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import neo4j
import numpy as np

from kgalign.data.progress import track
from kgalign.graphdb.database import Database, Reader, Transaction
from kgalign.graphdb.retries import TooLarge

BATCH = 20_000  # A transaction handles this many rows, nodes or edges.
CHARACTERS_PER_ROW = 400  # A row with more text than this counts as several.
FACTS_PER_ROW = 10  # A read gathers this many facts in the memory that a write takes for one row.
UNBOUNDED = 10**15  # No transaction reaches this many rows.
REGROWTH = 8  # A batch that had to shrink doubles again after this many have fitted.

Records = list[neo4j.Record]
Result = TypeVar("Result")


class BatchSize:
    """The number of rows in a batch, which halves whenever the server runs out of memory."""

    def __init__(self) -> None:
        self._rows = BATCH
        self._fitted = 0

    def fit(self, attempt: Callable[[int], Result]) -> Result:
        """Call `attempt` with a number of rows that the server has room for."""
        while True:
            rows = self._rows
            try:
                result = attempt(rows)
            except TooLarge:
                if rows == 1:
                    raise
                self._rows = rows // 2
                self._fitted = 0
                continue
            self._fitted += 1
            if self._fitted % REGROWTH == 0:
                self._rows = min(2 * self._rows, BATCH)
            return result


def read_over_keys(database: Reader, name: str, total: int, /, **parameters: Any) -> Records:
    """Run a statement on each range of keys from `$low` up to `$high`."""
    return read_in_batches(database, name, total, lambda low, high: {"low": low, "high": high, **parameters})


def read_in_batches(
    database: Reader, name: str, total: int, parameters: Callable[[int, int], dict[str, Any]]
) -> Records:
    """Run a statement with the `parameters` of each range of `total` items. It may gather `$limit` facts at a time."""
    records = Records()
    size = BatchSize()
    low = 0

    def attempt(rows: int) -> int:
        records.extend(database.read(name, limit=FACTS_PER_ROW * rows, **parameters(low, low + rows)))
        return rows

    while low < total:
        low += size.fit(attempt)
    return records


class Writer:
    """Writes each batch in a transaction of its own."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def atomically(self, work: Callable[[Transaction], Result]) -> Result:
        return self.database.atomically(work)

    def read(self, name: str, /, **parameters: Any) -> Records:
        return self.database.read(name, **parameters)

    def write(self, name: str, /, **parameters: Any) -> Records:
        return self.atomically(lambda transaction: transaction.run(name, **parameters))

    def write_rows(self, name: str, columns: Mapping[str, Any], title: str, /, **constants: Any) -> Records:
        """Run a statement that takes its rows as one list for each column, which is cheap to send."""
        arrays = {column: np.asarray(cells) for column, cells in columns.items()}
        total = min(map(len, arrays.values()))
        records = Records()
        size = BatchSize()
        low = 0

        def attempt(rows: int) -> int:
            weights = np.cumsum(_weights([array[low : low + rows] for array in arrays.values()]))
            count = max(1, int(np.searchsorted(weights, rows, "right")))
            self._spend(weights[count - 1])
            part = {column: array[low : low + count].tolist() for column, array in arrays.items()}
            records.extend(self.write(name, **part | constants))
            return count

        for mark in track(range(0, total, BATCH), title):
            while low < min(mark + BATCH, total):
                low += self._fit(size, attempt)
        return records

    def exhaust(self, name: str, /, **parameters: Any) -> None:
        """Repeat a statement, which counts the up to `$limit` nodes or edges that it changes, until none is left."""
        self._exhaust(BatchSize(), name, parameters)

    def exhaust_over_keys(self, name: str, total: int, /, **parameters: Any) -> None:
        """Exhaust each range of keys from `$low` up to `$high`, so that no batch searches the finished ones again."""
        size = BatchSize()
        for low in range(0, total, BATCH):
            self._exhaust(size, name, parameters | {"low": low, "high": low + BATCH})

    def exhaust_for_keys(self, name: str, keys: list[int], /, **parameters: Any) -> None:
        """Exhaust a statement for each batch of these `$keys`."""
        size = BatchSize()
        for low in range(0, len(keys), BATCH):
            self._exhaust(size, name, parameters | {"keys": keys[low : low + BATCH]})

    def _exhaust(self, size: BatchSize, name: str, parameters: dict[str, Any]) -> None:
        def attempt(rows: int) -> bool:
            ((changed,),) = self.write(name, limit=rows, **parameters)
            self._spend(changed)
            return bool(changed == rows)

        while self._fit(size, attempt):
            pass

    def _fit(self, size: BatchSize, attempt: Callable[[int], Result]) -> Result:
        return size.fit(attempt)

    def _spend(self, rows: float) -> None:
        """Take note of rows that are written."""


class SingleTransaction(Writer):
    """Writes everything in one transaction, and raises TooLarge once that is more than `room` rows."""

    def __init__(self, database: Database, transaction: Transaction, room: int = UNBOUNDED) -> None:
        super().__init__(database)
        self._transaction = transaction
        self._room = float(room)

    def atomically(self, work: Callable[[Transaction], Result]) -> Result:
        return work(self._transaction)

    def read(self, name: str, /, **parameters: Any) -> Records:
        return self._transaction.run(name, **parameters)

    def _fit(self, size: BatchSize, attempt: Callable[[int], Result]) -> Result:
        return attempt(min(BATCH, int(self._room) + 1))

    def _spend(self, rows: float) -> None:
        self._room -= rows
        if self._room < 0:
            raise TooLarge("this is too much for one transaction")


def _weights(columns: list[np.ndarray]) -> np.ndarray:
    """Return how many rows each row counts as."""
    characters = np.zeros(len(columns[0]))
    for column in columns:
        if column.dtype == object:
            characters += np.fromiter(map(_length, column), float, len(column))
    return np.maximum(1, characters / CHARACTERS_PER_ROW)


def _length(cell: object) -> int:
    if isinstance(cell, str | bytes):
        return len(cell)
    if isinstance(cell, dict):
        return len(repr(cell))
    return sum(map(_length, cell)) if isinstance(cell, list | tuple | np.ndarray) else 8
