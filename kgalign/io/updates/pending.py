"""A graph while an update of it is read."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from kgalign.data.rules.headings import Headings
from kgalign.data.stored_graph import Entity, StoredGraph
from kgalign.io.updates.descriptions import GraphInput


@dataclass
class PendingGraph:
    """What is stored of a graph, and what the update has `given` so far. Each source that is read adds to that."""

    stored: StoredGraph
    headings: Headings
    given: GraphInput

    @cached_property
    def prefixes(self) -> tuple[str, ...]:
        return tuple(sorted({shape.prefix for shape in self.headings.tables if shape.prefix}))

    @cached_property
    def all_stored_ids(self) -> pd.Series:
        """Finding these reads the whole graph."""
        return pd.Series(self.stored.names().index, dtype="str")

    def stored_entities(self, ids: Collection[str]) -> dict[str, Entity]:
        """Return the stored entities with these ids that the update builds on. Whole sources build on none."""
        return {} if self.given.is_whole else self.stored.entities(ids)

    def among(self, ids: Collection[str]) -> set[str]:
        """Return those of the ids that some entity has."""
        given = {own for own in ids if own in self.given.entities}
        return given | self.stored_entities(set(ids) - given).keys()
