"""What an update does to a dataset. Entities and relations are named by graph and id."""

from dataclasses import dataclass, field

import pandas as pd

from kgalign.data.dataset import empty_table

IDS = {"graph": "str", "id": "str"}
NAMED = IDS | {"name": "str"}
VALUES = {"entity": "int64", "attribute": "str", "value": "str"}
FACTS = {"graph": "str", "subject": "str", "relation": "str", "object": "str"}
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
