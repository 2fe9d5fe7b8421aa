"""From the rows of one table to those of another, which lacks some of them and may have more."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows


@dataclass(frozen=True)
class Renumbering:
    """The rows that stay keep their order."""

    new_rows: Rows
    """The new row of each old one, or -1."""
    size: int
    """The number of new rows."""

    @classmethod
    def keeping(cls, rows: Rows, old_size: int) -> Self:
        """Return the renumbering that keeps only these sorted rows."""
        new_rows = np.full(old_size, -1)
        new_rows[rows] = np.arange(len(rows))
        return cls(new_rows, len(rows))

    @cached_property
    def old_rows(self) -> Rows:
        """The old row of each new one, or -1."""
        kept = np.flatnonzero(self.new_rows >= 0)
        old_rows = np.full(self.size, -1)
        old_rows[self.new_rows[kept]] = kept
        return old_rows

    def moved(self, array: np.ndarray, fill: float = 0) -> np.ndarray:
        """Return an array that has a row for each old row, with one for each new row."""
        moved = np.full((self.size, *array.shape[1:]), fill, array.dtype)
        moved[self.old_rows >= 0] = array[self.new_rows >= 0]
        return moved

    def moved_labels(self, labels: np.ndarray) -> Rows:
        """Return the labels of the same clusters, numbered from 0. Each added row is a cluster of its own."""
        fresh = labels.max(initial=0) + 1 + np.arange(self.size)
        return np.asarray(pd.factorize(np.where(self.old_rows >= 0, self.moved(labels), fresh))[0], np.int64)

    def moved_table(self, table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        """Return a table whose `columns` refer to rows, less the lines that refer to one which is gone."""
        moved = {column: self.new_rows[table[column].to_numpy(np.int64)] for column in columns}
        is_kept = np.all([rows >= 0 for rows in moved.values()], axis=0)
        table = table.assign(**moved)
        return table if is_kept.all() else table[is_kept].reset_index(drop=True)
