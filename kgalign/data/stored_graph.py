"""One graph of a dataset as an update sees it: by ids, and only the part that it asks for."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

import pandas as pd

Value = tuple[str, str]
"""An attribute and its value."""
Fact = tuple[str, str, str]
"""The ids of a subject, a relation and an object."""
Properties = frozenset[frozenset[Value]]
"""The properties of each edge that states a fact. Edges without any are left out."""
Facts = dict[Fact, Properties]
Link = tuple[str, str, str, str]
"""The graph and the id of each of two entities."""


class Entity(NamedTuple):
    name: str = ""
    values: frozenset[Value] = frozenset()


class StoredGraph(Protocol):
    """Held-out facts and links count as present."""

    name: str
    relations: Mapping[str, str]
    """The name of each relation, by its id."""

    def entities(self, ids: Collection[str]) -> dict[str, Entity]:
        """Return those of these entities that the graph has."""

    def all_entities(self) -> dict[str, Entity]: ...

    def names(self) -> pd.Series:
        """Return the name of every entity, indexed by its id."""

    def some_ids(self, count: int) -> list[str]:
        """Return this many ids, or all if there are fewer."""

    def with_values(self, attributes: Collection[str], values: Collection[str]) -> dict[str, Entity]:
        """Return the entities that have any of these values under any of these attributes."""

    def with_names(self, names: Collection[str]) -> dict[str, Entity]: ...

    def attributes(self) -> list[str]: ...

    def has_attribute(self, owner: str, attribute: str) -> bool:
        """Say whether any "entity", or any "fact", has this attribute."""

    def facts_from(self, ids: Collection[str]) -> Facts: ...

    def facts_to(self, ids: Collection[str], prefix: str = "") -> Facts:
        """Return the facts that have these objects, and whose subject's id begins with `prefix`."""

    def links_of(self, ids: Collection[str]) -> set[Link]:
        """Return the ingested links of these entities, each with that entity first."""
