"""What an update does to a dataset. Entities and relations are named by graph and id."""

from dataclasses import dataclass, field

import pandas as pd

from kgalign.data.dataset import empty_table
from kgalign.data.nodes import Origin
from kgalign.data.rules.headings import Headings

IDS = {"graph": "str", "id": "str"}
NAMED = IDS | {"name": "str"}
VALUES = {"entity": "int64", "attribute": "str", "value": "str"}
FACTS = {"graph": "str", "subject": "str", "relation": "str", "object": "str"}
PROPERTIES = FACTS | {"edge": "int64", "attribute": "str", "value": "str"}
LINKS = IDS | {"other_graph": "str", "other_id": "str"}


@dataclass(frozen=True)
class Changes:
    """The difference between what a dataset holds and what it is to hold. Nothing in it is so already."""

    entities: pd.DataFrame = field(default_factory=lambda: empty_table(NAMED))
    """The entities that are new, or that get another name or other values."""
    attributes: pd.DataFrame = field(default_factory=lambda: empty_table(VALUES))
    """All values that those have afterwards. `entity` is a row of `entities`."""
    deleted: pd.DataFrame = field(default_factory=lambda: empty_table(IDS))
    relations: pd.DataFrame = field(default_factory=lambda: empty_table(NAMED))
    """The relations that are new, or that get another name."""
    added_facts: pd.DataFrame = field(default_factory=lambda: empty_table(FACTS))
    deleted_facts: pd.DataFrame = field(default_factory=lambda: empty_table(FACTS))
    """They include the facts of the deleted entities."""
    links: pd.DataFrame = field(default_factory=lambda: empty_table(LINKS))
    """The new known links of entities."""
    relation_links: pd.DataFrame = field(default_factory=lambda: empty_table(LINKS))
    """The known links of the new relations, as where two RDF graphs now share a predicate."""
    added_count: int = 0
    """How many of `entities` are new."""
    gone_count: int = 0
    """How many of the entities and facts to delete were not there."""
    revised_facts: pd.DataFrame = field(default_factory=lambda: empty_table(FACTS))
    """The facts that stay, and get other properties or lose theirs. They may be held out."""
    fact_properties: pd.DataFrame = field(default_factory=lambda: empty_table(PROPERTIES))
    """All properties that the added and the revised facts have afterwards, numbered as in `Details`."""
    deleted_relations: pd.DataFrame = field(default_factory=lambda: empty_table(IDS))
    """The relations that a graph no longer has, when its whole sources are given. No fact of theirs is left."""
    value_types: pd.DataFrame | None = None
    """The whole of `Details.value_types` afterwards, or None if it stays as it is."""
    headings: dict[str, Headings] = field(default_factory=dict)
    """The headings of the graphs that get other ones."""
    origins: dict[str, Origin] = field(default_factory=dict)
    """The origins of the graphs that get other ones."""
    dropped_origins: tuple[str, ...] = ()
    """The graphs that came from the user's nodes, and now come from other sources alone."""

    def origins_after(self, before: dict[str, Origin]) -> dict[str, Origin]:
        return {name: own for name, own in (before | self.origins).items() if name not in self.dropped_origins}

    @property
    def changed_count(self) -> int:
        """How many of `entities` were there before."""
        return len(self.entities) - self.added_count

    @property
    def is_empty(self) -> bool:
        """Whether the data stays as it is. Headings alone are no data."""
        of_entities = (self.entities, self.deleted, self.links)
        of_facts = (self.added_facts, self.deleted_facts, self.revised_facts, self.relations, self.deleted_relations)
        keeps_origins = not (self.origins or self.dropped_origins)
        return all(table.empty for table in (*of_entities, *of_facts)) and self.value_types is None and keeps_origins
