"""Reading the few entities that decide what an update does to review decisions."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from kgalign.data.changes import FACTS, NAMED, VALUES
from kgalign.data.node_index import Key
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.graphdb.id_search import key_spans
from kgalign.graphdb.reading import table_of
from kgalign.reviews.excerpts import Excerpt

MAX_HOLDERS = 10_000  # Values that this many entities share single out none, so no more of them are read.


@dataclass(frozen=True)
class StoredEntities:
    """A dataset's entities, as `tracing_by_id` asks for them."""

    database: Database
    header: Header

    def excerpt(self, keys: set[Key], with_facts: set[Key]) -> Excerpt:
        """Return those of these entities that exist, with their values, and the facts and neighbours of some."""
        ids = {"ids": [entity_id for _, entity_id in keys], "with_facts": [entity_id for _, entity_id in with_facts]}
        spans = key_spans(self.database, self.header.name, keys)
        records = self.database.read("review/excerpt", dataset=self.header.name, spans=spans, **ids)
        records = [record for record in records if (record["graph"], record["id"]) in keys]
        entities = [(record["graph"], record["id"], record["name"]) for record in records]
        values, facts = [], []
        for row, record in enumerate(records):
            values += [(row, *pair) for pair in zip(record["attributes"], record["values"], strict=True)]
            for subject, relation, obj, neighbour, name in record["facts"]:
                facts.append((record["graph"], subject, relation, obj))
                entities.append((record["graph"], neighbour, name))
        return Excerpt(_distinct(entities, NAMED), _distinct(values, VALUES), _distinct(facts, FACTS))

    def names_of_holders(self, key: Key, values: list[tuple[str, str]]) -> list[str]:
        """Return the names of the other entities of this one's graph that have all these attributes and values."""
        graph, entity_id = key
        wanted = {"graph": graph, "id": entity_id, "pairs": [list(pair) for pair in values], "limit": MAX_HOLDERS}
        return [record["name"] for record in self.database.read("review/holders", dataset=self.header.name, **wanted)]


def _distinct(rows: list[Any], types: dict[str, str]) -> pd.DataFrame:
    return table_of(rows, types).drop_duplicates(ignore_index=True)
