"""Looking up a few rows of a table of entities or relations, in a time that does not depend on its length."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from kgalign.data.arrays import Sparse
from kgalign.data.clusters import first_members, member_matrix
from kgalign.data.dataset import Rows
from kgalign.data.errors import KgalignError

Key = tuple[str, str]
"""The graph and the id of an entity or a relation."""


def keys_of(table: pd.DataFrame, prefix: str = "") -> list[Key]:
    """Return the keys in the columns `graph` and `id`, or in those with this prefix."""
    return list(zip(table[f"{prefix}graph"].tolist(), table[f"{prefix}id"].tolist(), strict=True))


def end_keys(pairs: pd.DataFrame) -> list[Key]:
    """Return the key of each pair's first end, and then that of each pair's other end."""
    return keys_of(pairs) + keys_of(pairs, "other_")


class NodeIndex:
    """An index of a table that has the columns `graph`, `id` and `canon`."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table

    def rows(self, keys: Iterable[Key]) -> Rows:
        """Return the row that has each key, or -1."""
        return np.array([self._rows_by_key.get(key, -1) for key in keys], np.int64)

    def row_named(self, key: Key, name: str) -> int:
        """Return the row that has this key and this name, or -1."""
        row = self._rows_by_key.get(key, -1)
        return row if row >= 0 and self.table["name"].array[row] == name else -1

    def require(self, key: Key, noun: str = "entity") -> int:
        """Return the row that has this key. The `noun` says in an error what is missing."""
        if key not in self._rows_by_key:
            raise KgalignError(f"there is no {noun} {':'.join(key)}")
        return self._rows_by_key[key]

    def with_clusters(self, rows: Rows) -> Rows:
        """Return, sorted, all rows that have the `canon` of any of these. A row of -1 is passed over."""
        labels = self.table["canon"].to_numpy()[rows[rows >= 0]]
        return np.sort(self._members[np.unique(labels)].indices).astype(np.int64)

    def part(self, rows: Rows) -> pd.DataFrame:
        """Return these sorted rows as a table of their own, in which `canon` is the first row of each cluster."""
        table = self.table.take(rows).reset_index(drop=True)
        return table.assign(canon=first_members(table["canon"].to_numpy()))

    @cached_property
    def _rows_by_key(self) -> dict[Key, int]:
        return {key: row for row, key in enumerate(keys_of(self.table))}

    @cached_property
    def _members(self) -> Sparse:
        return member_matrix(self.table["canon"].to_numpy())
