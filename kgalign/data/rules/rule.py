"""Rules as a dataset, an export and a run keep them."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal

from pydantic import BaseModel, ConfigDict, TypeAdapter

from kgalign.data.rules.stated import Kind

Role = Literal["attribute", "name", "id", "gone"]


class Column(BaseModel):
    """A column of one graph's sources."""

    model_config = ConfigDict(frozen=True)

    graph: str
    heading: str
    role: Role = "attribute"
    """What the ingest made of it. A column is gone if the data has been replaced with data that lacks it."""

    def __str__(self) -> str:
        return f"{self.graph}={self.heading}"


class Rule(BaseModel):
    """One rule. Its columns are in the order of their graphs' names.

    A rule that ignores a column has that one first, and then any others in which the ingest put the same values.
    """

    model_config = ConfigDict(frozen=True)

    kind: Kind
    columns: tuple[Column, ...]

    def __str__(self) -> str:
        return f"{self.kind} {self.listed_columns}"

    def within(self, graph: str) -> "Rule":
        """Return the rule with only its columns in one graph."""
        return Rule(kind=self.kind, columns=tuple(column for column in self.columns if column.graph == graph))

    @property
    def listed_columns(self) -> str:
        return ",".join(map(str, self.columns[:1] if self.kind == "ignore" else self.columns))

    @property
    def is_constraint(self) -> bool:
        """Whether the rule keeps entities with different values apart."""
        return self.kind in ("key", "never-differ")

    @property
    def present_columns(self) -> list[Column]:
        return [column for column in self.columns if column.role != "gone"]

    @property
    def gone_columns(self) -> list[Column]:
        return [column for column in self.columns if column.role == "gone"]

    @property
    def compared_columns(self) -> list[tuple[Column, Column]]:
        """Each two columns that the rule has compared with each other."""
        return [] if self.kind == "ignore" else list(combinations(self.present_columns, 2))


RULES = TypeAdapter(tuple[Rule, ...])


def ignored_columns(rules: Sequence[Rule]) -> list[Column]:
    return [column for rule in rules if rule.kind == "ignore" for column in rule.present_columns]
