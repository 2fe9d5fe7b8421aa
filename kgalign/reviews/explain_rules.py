"""How the rules that a run was trained under bear on the link between the rows x and y."""

from itertools import islice, product

import pandas as pd

from kgalign.data.dataset import graph_numbers
from kgalign.data.rules.cells import column_values
from kgalign.data.rules.rule import Rule
from kgalign.reviews.run_index import RunIndex

HEADING = "Rules that you stated"
MAX_COMPARED_MEMBERS = 100  # This many members of each of two clusters are searched for a pair that a rule keeps apart.


class RuleExplainer:
    def __init__(self, index: RunIndex) -> None:
        self._index = index
        self._constraints = index.run_links["entity"].constraints

    def table(self, attributes: pd.DataFrame, x: int, y: int) -> pd.DataFrame:
        """Return each rule about the two entities' graphs, with their values and its effect on them."""
        graphs = self._index.graphs["entity"][[x, y]].tolist()
        rows = []
        for rule in self._index.run.manifest.rules:
            concerned = {column.graph for column in rule.present_columns} & set(graphs)
            if concerned == set(graphs) or (concerned and rule.kind == "ignore"):
                values = [self._shown_values(rule, attributes, row) for row in (x, y)]
                rows.append((str(rule), *values, self._effect(rule, x, y)))
        return pd.DataFrame(rows, columns=["rule", *self._index.headings(x, y), "effect"])

    def reason(self, x: int, y: int) -> str:
        """Return a sentence on the rule that links the two entities or keeps them apart, or "" if none does."""
        constraints = self._constraints
        if constraints is None:
            return ""
        index = self._index
        if y in index.partners("entity", x):
            key = self._equal_key(x, y)
            return f"The rule `{key}` links them." if key else ""
        if rule := constraints.broken_rule(x, y):
            return f"The rule `{rule}` keeps them apart."

        graphs = index.graphs["entity"]
        for end, other in ((x, y), (y, x)):
            for partner in index.partners("entity", end, graphs[other]):
                if key := self._equal_key(end, partner):
                    return f"The rule `{key}` links {index.title('entity', end)} to {index.title('entity', partner)}."
        for first, second in product(self._nearest_members(x), self._nearest_members(y)):
            rule = constraints.broken_rule(first, second)
            # Two members of a third graph could not be joined in any case.
            if rule and (graphs[first] != graphs[second] or graphs[first] == graphs[x] == graphs[y]):
                titles = f"{index.title('entity', first)} and {index.title('entity', second)}"
                return f"This link would join {titles}, which the rule `{rule}` keeps apart."
        return ""

    def _nearest_members(self, row: int) -> list[int]:
        return [row, *islice(self._index.partners("entity", row), MAX_COMPARED_MEMBERS)]

    def _shown_values(self, rule: Rule, attributes: pd.DataFrame, row: int) -> str:
        graph = self._index.graphs["entity"][row]
        column = next((column for column in rule.present_columns if column.graph == graph), None)
        if column is None:
            return ""
        values = column_values(column, self._index.run.entities, attributes)
        return "; ".join(values[values.index == row])

    def _effect(self, rule: Rule, x: int, y: int) -> str:
        if not rule.is_constraint:
            return "not seen" if rule.kind == "ignore" else "compared with each other"
        assert self._constraints
        first = self._constraints.values_of(rule, x)
        second = self._constraints.values_of(rule, y)
        if not first or not second:
            return "none, as a value is missing"
        if first.isdisjoint(second):
            return "they differ"
        if rule.kind == "key" and not self._identifies(rule, x, y):
            return "they agree, but several rows of a graph hold this value"
        return "they agree"

    def _equal_key(self, x: int, y: int) -> Rule | None:
        keys = (rule for rule in self._index.run.manifest.rules if rule.kind == "key")
        return next((rule for rule in keys if self._identifies(rule, x, y)), None)

    def _identifies(self, key: Rule, x: int, y: int) -> bool:
        """Return whether the two rows share a value of a key that no other row of their graphs holds."""
        assert self._constraints
        entities = self._index.run.entities
        values = self._constraints.identifying_values(key, graph_numbers(entities, entities))
        return bool(values[[x]].multiply(values[[y]]).nnz)
