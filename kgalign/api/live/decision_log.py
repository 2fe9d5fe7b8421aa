"""A copy of a dataset's decisions and verdicts, which catches up by reading only what is new."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from kgalign.data.arrays import NO_ROWS
from kgalign.data.dataset import Rows
from kgalign.data.node_index import NodeIndex, keys_of
from kgalign.graphdb import decisions, verdicts
from kgalign.graphdb.database import Database
from kgalign.graphdb.decisions import Tally
from kgalign.reviews.verdicts import RELATION


class _Copy:
    """The rows of one of the two tables, with the rows `x` and `y` of their ends in the run, or -1."""

    def __init__(self, locate: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        self.table = pd.DataFrame()
        self.tally: Tally | None = None
        self._locate = locate

    def catch_up(self, tally: Tally, read_since: Callable[[int], pd.DataFrame]) -> Rows:
        """Read what has changed, and return the rows of the ends of all that is new, replaced or gone."""
        if tally == self.tally:
            return NO_ROWS
        before = self.table
        changed = [self._locate(read_since(self.tally.latest if self.tally else 0))]
        self.table = changed[0]
        if self.tally is not None:
            self.table = pd.concat([before[~before["pair"].isin(self.table["pair"])], self.table], ignore_index=True)
            # More rows than the server counts mean that some were withdrawn.
            if len(self.table) != tally.size:
                self.table = self._locate(read_since(0))
                changed = [pd.concat([before, self.table]).drop_duplicates(["pair", "moment"], keep=False)]
        self.tally = tally
        return np.asarray(changed[0][["x", "y"]].to_numpy(np.int64).ravel())


class DecisionLog:
    """A dataset's decisions and verdicts, located in a run by the indexes of its entities and its relations."""

    def __init__(self, name: str, entities: NodeIndex, relations: NodeIndex) -> None:
        self._name = name
        self._entities = entities
        self._relations = relations
        self._decisions = _Copy(self._located_decisions)
        self._verdicts = _Copy(self._located_verdicts)

    @property
    def decisions(self) -> pd.DataFrame:
        return self._decisions.table

    @property
    def verdicts(self) -> pd.DataFrame:
        """The verdicts also have the row `r` of a fact's relation, and say whether both ends are still `present`."""
        return self._verdicts.table

    @property
    def version(self) -> Tally | None:
        """This changes whenever the decisions on entities do."""
        return self._decisions.tally

    @property
    def verdict_version(self) -> Tally | None:
        return self._verdicts.tally

    def catch_up(self, database: Database) -> Rows:
        """Read what has changed, and return the entities whose decisions are now others."""
        of_decisions, of_verdicts = decisions.tally(database, self._name)
        self._verdicts.catch_up(of_verdicts, partial(verdicts.read, database, self._name))
        rows = self._decisions.catch_up(of_decisions, partial(decisions.read, database, self._name))
        return rows[rows >= 0]

    def _located_decisions(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(x=self._entities.rows(keys_of(table)), y=self._entities.rows(keys_of(table, "other_")))

    def _located_verdicts(self, table: pd.DataFrame) -> pd.DataFrame:
        indexes = [self._relations if kind == RELATION else self._entities for kind in table["kind"]]
        ends = {}
        is_present = np.ones(len(table), bool)
        for end, prefix in (("x", ""), ("y", "other_")):
            named = zip(indexes, keys_of(table, prefix), table[f"{prefix}name"], strict=True)
            ends[end] = np.array([index.row_named(key, name) for index, key, name in named], np.int64)
            is_present &= ends[end] >= 0
        relations = self._relations.rows(zip(table["graph"], table["relation"], strict=True))
        return table.assign(**ends, r=relations, present=is_present)
