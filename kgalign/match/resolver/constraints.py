"""What keys and never-differ rules say about pairs of entities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, Sparse, concatenate_pairs, nonzeros, sparse_matrix, unique_pairs
from kgalign.data.dataset import Rows
from kgalign.data.rules.rule import Rule
from kgalign.match.resolver.rule_values import RuleReading, rule_readings, rule_values
from kgalign.store.run import Run


@dataclass(frozen=True)
class Constraints:
    """The values that some rows have in the columns of the rules that keep entities apart."""

    rules: Sequence[Rule]
    cells: Rows
    """A rule's position, a row, and the number of one of its values under that rule, shape (values, 3)."""
    size: int
    """The number of rows."""

    @classmethod
    def read(
        cls,
        rules: Sequence[Rule],
        entities: pd.DataFrame,
        attributes: pd.DataFrame,
        readings: Sequence[RuleReading] | None = None,
    ) -> Self | None:
        """Read the rules' columns, by default as their own values suggest. Return None if no rule is a constraint."""
        cells = []
        for number, reading in enumerate(readings or rule_readings(rules, entities, attributes)):
            if rules[number].is_constraint:
                table = rule_values(rules[number], entities, attributes, reading)
                cells.append(np.column_stack([np.full(len(table), number), table["row"], table["text"].factorize()[0]]))
        return cls(rules, np.concatenate(cells).astype(np.int64), len(entities)) if cells else None

    @classmethod
    def of_run(cls, run: Run) -> Self | None:
        """Return the constraints that a run was trained under, if there were any."""
        if "constraints" not in run.tensors:
            return None
        return cls(run.manifest.rules, run.tensors["constraints"], len(run.entities))

    @cached_property
    def values(self) -> dict[Rule, Sparse]:
        """For each rule that is a constraint, which rows have which values, shape (rows, values)."""
        matrices = {}
        for number, rule in enumerate(self.rules):
            if rule.is_constraint:
                _, rows, values = self.cells[self.cells[:, 0] == number].T
                matrices[rule] = sparse_matrix(rows, values, 1, (self.size, values.max(initial=0) + 1))
        return matrices

    def among(self, rows: Rows) -> Self:
        """Return the constraints on only these sorted rows, which are numbered from 0."""
        cells = self.cells[np.isin(self.cells[:, 1], rows)]
        cells[:, 1] = np.searchsorted(rows, cells[:, 1])
        return replace(self, cells=cells, size=len(rows))

    def differ(self, x: Rows, y: Rows) -> Mask:
        """Return whether, under any rule, the two rows of each pair both have values and share none."""
        differ = np.zeros(len(x), bool)
        for values in self.values.values():
            has_values = np.diff(values.indptr) > 0
            compared = np.flatnonzero(has_values[x] & has_values[y])
            differ[compared] |= values[x[compared]].multiply(values[y[compared]]).sum(axis=1) == 0
        return differ

    @property
    def keys(self) -> list[Sparse]:
        """The `values` of the rules that are keys."""
        return [values for rule, values in self.values.items() if rule.kind == "key"]

    def share_key(self, x: Rows, y: Rows) -> Mask:
        """Return whether the two rows of each pair have a value of any key in common."""
        return np.asarray(sum(keys[x].multiply(keys[y]).sum(axis=1) for keys in self.keys) + np.zeros(len(x)) > 0)

    def moved(self, rows: Rows) -> Self:
        """Return the constraints with each row's values at its place in `rows`."""
        cells = np.column_stack([self.cells[:, 0], rows[self.cells[:, 1]], self.cells[:, 2]])
        return replace(self, cells=np.unique(cells, axis=0))

    def broken_rule(self, x: int, y: int) -> Rule | None:
        """Return the first rule under which the rows of one pair `differ`, if there is any."""
        for rule in self.values:
            first = self.values_of(rule, x)
            second = self.values_of(rule, y)
            if first and second and first.isdisjoint(second):
                return rule
        return None

    def values_of(self, rule: Rule, row: int) -> set[int]:
        values = self.values[rule]
        return set(values.indices[values.indptr[row] : values.indptr[row + 1]].tolist())

    def identifying_values(self, rule: Rule, graphs: Rows) -> Sparse:
        """Return a rule's `values` less each that several rows of one graph hold, as they do a placeholder."""
        rows, values, _ = nonzeros(self.values[rule])
        is_repeat = pd.DataFrame({"graph": graphs[rows], "value": values}).duplicated().to_numpy()
        kept = ~np.isin(values, values[is_repeat])
        return sparse_matrix(rows[kept], values[kept], 1, self.values[rule].shape)

    def equal_keys(self, graphs: Rows) -> tuple[Rows, Rows]:
        """Return each pair of rows that share an identifying value of a key, with its lower row first."""
        keys = [self.identifying_values(rule, graphs) for rule in self.values if rule.kind == "key"]
        x, y = concatenate_pairs(nonzeros(values @ values.T)[:2] for values in keys)
        return unique_pairs(x[x != y], y[x != y])
