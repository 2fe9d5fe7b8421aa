"""A few entities of a dataset, named by graph and id, with their traits."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from kgalign.data.changes import FACTS, Changes
from kgalign.data.dataset import rows_by_id
from kgalign.data.node_index import Key, keys_of
from kgalign.reviews.traits import Contents, Traits, traits_of, value_traits


@dataclass(frozen=True)
class Excerpt:
    """Its tables have the columns of those of `Changes`."""

    entities: pd.DataFrame
    attributes: pd.DataFrame
    facts: pd.DataFrame

    def changed(self, changes: Changes) -> "Excerpt":
        """Return the entities after the changes. Only those that the changes name have their values."""
        entities = pd.concat([changes.entities, self.entities]).drop_duplicates(["graph", "id"], ignore_index=True)
        marked = self.facts.merge(changes.deleted_facts[list(FACTS)].drop_duplicates(), how="left", indicator=True)
        kept = marked.loc[marked["_merge"] == "left_only", list(FACTS)]
        return Excerpt(entities, changes.attributes, pd.concat([kept, changes.added_facts], ignore_index=True))

    def record(self, key: Key) -> tuple[str, str, Traits]:
        """Return an entity's graph, name and values: all that a row of a table says, but for its id."""
        return key[0], self.names[key], frozenset(self.values[key])

    @cached_property
    def names(self) -> dict[Key, str]:
        return dict(zip(keys_of(self.entities), self.entities["name"].tolist(), strict=True))

    @cached_property
    def values(self) -> dict[Key, dict[int, tuple[str, str]]]:
        """Each entity's attributes and values, by their traits."""
        keys = keys_of(self.entities)
        values: dict[Key, dict[int, tuple[str, str]]] = defaultdict(dict)
        table = self.attributes.assign(trait=value_traits(self.attributes)["trait"].to_numpy())
        for row, attribute, value, trait in table[["entity", "attribute", "value", "trait"]].to_numpy().tolist():
            values[keys[row]][trait] = (attribute, value)
        return values

    @cached_property
    def traits(self) -> dict[Key, Traits]:
        relations, relation_ids = pd.factorize(self.facts["relation"])
        subjects, objects = (
            rows_by_id(self.entities, self.facts.rename(columns={end: "id"})) for end in ("subject", "object")
        )
        facts = np.column_stack([subjects, relations, objects])
        relation_table = pd.DataFrame({"id": relation_ids}, dtype="str")
        table = traits_of(Contents(self.entities, relation_table, facts[(facts >= 0).all(1)], self.attributes))
        by_row = defaultdict(list)
        for row, trait in table.to_numpy(np.int64).tolist():
            by_row[row].append(trait)
        return {key: frozenset(by_row[row]) for row, key in enumerate(keys_of(self.entities))}
