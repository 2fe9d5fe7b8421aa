"""What keys and never-differ rules say about pairs of entities."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, Sparse, concatenate_pairs, nonzeros, sparse_matrix, unique_pairs
from kgalign.data.dataset import Rows, empty_table
from kgalign.data.parameters.values import ValueParameters
from kgalign.data.rules.cells import column_values
from kgalign.data.rules.rule import Rule
from kgalign.match.values.labels import optional_labels, without_labels
from kgalign.match.values.placeholders import are_placeholders
from kgalign.store.run import Run
from kgalign.text.literals import Literal, read_column


@dataclass(frozen=True)
class Constraints:
    """The values that some rows have in the columns of the rules that keep entities apart."""

    rules: Sequence[Rule]
    cells: Rows
    """A rule's position, a row, and the number of one of its values under that rule, shape (values, 3)."""
    size: int
    """The number of rows."""

    @classmethod
    def read(cls, rules: Sequence[Rule], entities: pd.DataFrame, attributes: pd.DataFrame) -> Self | None:
        """Read the rules' columns, each in its own format. Return None if no rule is a constraint."""
        cells = [_cells(number, rule, entities, attributes) for number, rule in enumerate(rules) if rule.is_constraint]
        return cls(rules, np.concatenate(cells), len(entities)) if cells else None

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


def rule_values(rule: Rule, entities: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    """Return each `row` with each `text` that a rule compares it by, and the number of its column as `attribute`.

    A value that reads as missing is left out.
    """
    if not rule.present_columns:
        return empty_table({"attribute": "int64", "row": "int64", "text": "str"})
    columns = [column_values(column, entities, attributes) for column in rule.present_columns]
    table = pd.concat(columns, keys=range(len(columns)), names=["attribute", "row"]).rename("value").reset_index()
    table["value"] = without_labels(table, optional_labels(table))
    table["text"] = table.groupby("attribute")["value"].transform(_strict_texts).astype("str")
    return table[table["text"] != ""].drop_duplicates(["row", "text"])


def _cells(number: int, rule: Rule, entities: pd.DataFrame, attributes: pd.DataFrame) -> Rows:
    """Return one rule's part of `Constraints.cells`."""
    table = rule_values(rule, entities, attributes)
    values, _ = pd.factorize(table["text"])
    cells = np.column_stack([np.full(len(table), number), table["row"], values]).astype(np.int64)
    # A frequent value without a digit, among numbers that are unique, is a remark such as "pending".
    is_frequent = are_placeholders(values, table["attribute"].to_numpy(), ValueParameters())
    has_digit = table["text"].str.contains(r"\d").to_numpy(bool)
    is_remark = is_frequent & ~has_digit & (has_digit.sum() > len(has_digit) / 2)
    return np.asarray(cells[~is_remark])


def _strict_texts(cells: pd.Series) -> np.ndarray:
    positions, distinct = pd.factorize(cells)
    literals, found = read_column(distinct.tolist())
    texts = [_strict_text(*read, found.kind) for read in zip(distinct, literals, strict=True)]
    return np.asarray(np.array(texts, object)[positions])


def _strict_text(cell: str, literal: Literal, kind: str) -> str:
    """Return what a value is compared by. A rule has the last word, so no spelling that could matter is dropped."""
    is_words = np.isnan(literal.number) and np.isnan(literal.day) and kind in ("code", "text")
    if not is_words or not literal.text:
        return literal.text.replace(" ", "")
    if "@" in cell:
        return cell.strip().casefold().removeprefix("mailto:")
    # Transliteration gives many Chinese characters one spelling.
    ideographs = re.findall(r"[\u3400-\u9fff]", unicodedata.normalize("NFKC", cell))
    return "".join([literal.text.replace(" ", ""), *ideographs])
