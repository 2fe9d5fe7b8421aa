"""Reading the part of a graph that an update touches. It is the `StoredGraph` of a dataset in Neo4j."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

import pandas as pd

from kgalign.data.stored_graph import Entity, Facts, Link, Properties, Value
from kgalign.graphdb import reading
from kgalign.graphdb.batching import Records, read_in_batches, read_over_keys
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.graphdb.id_search import key_spans


class StoredPart:
    """Keeps each entity that it has read, so that no id is searched for twice."""

    def __init__(self, database: Database, header: Header, name: str) -> None:
        self.name = name
        self._database = database
        self._header = header
        relations = reading.relations(database, header).query("graph == @name")
        self.relations: Mapping[str, str] = dict(zip(relations["id"], relations["name"], strict=True))
        self._relation_ids = dict(zip(relations["key"], relations["id"], strict=True))
        self._entities: dict[str, Entity] = {}
        self._keys: dict[str, int] = {}
        self._absent: set[str] = set()
        self._has_all = False

    def entities(self, ids: Collection[str]) -> dict[str, Entity]:
        wanted = [own for own in ids if own not in self._entities and own not in self._absent]
        if wanted and not self._has_all:
            spans = key_spans(self._database, self._header.name, [(self.name, own) for own in wanted])
            found = self._read_entities("entities", ids=wanted, spans=spans)
            self._absent.update(own for own in wanted if own not in found)
        return {own: self._entities[own] for own in ids if own in self._entities}

    def all_entities(self) -> dict[str, Entity]:
        if not self._has_all:
            self._keep(self._over_all_keys("stored/all_entities"))
            self._has_all = True
        return self._entities

    def names(self) -> pd.Series:
        parts = [pd.Series(names, pd.Index(ids, "str"), "str") for ids, names in self._over_all_keys("stored/names")]
        return pd.concat(parts)

    def some_ids(self, count: int) -> list[str]:
        return list(self._read("some_ids", count=count)[0]["ids"])

    def with_values(self, attributes: Collection[str], values: Collection[str]) -> dict[str, Entity]:
        return self._read_entities("with_values", attributes=list(attributes), values=list(values)) if values else {}

    def with_names(self, names: Collection[str]) -> dict[str, Entity]:
        return self._read_entities("with_names", names=list(names)) if names else {}

    def attributes(self) -> list[str]:
        return self._attributes

    def has_attribute(self, owner: str, attribute: str) -> bool:
        return bool(self._read(f"{owner}_attribute", attribute=attribute))

    def facts_from(self, ids: Collection[str]) -> Facts:
        return self._facts(self._over_entities("facts_from", ids)) if self.relations else {}

    def facts_to(self, ids: Collection[str], prefix: str = "") -> Facts:
        return self._facts(self._over_entities("facts_to", ids, prefix=prefix)) if self.relations else {}

    def links_of(self, ids: Collection[str]) -> set[Link]:
        return {tuple(record) for record in self._over_entities("links", ids)}

    @cached_property
    def _attributes(self) -> list[str]:
        records = self._over_all_keys("rules/attributes")
        return sorted({attribute for graph, attribute in records if graph == self.name})

    def _read(self, statement: str, **parameters: object) -> Records:
        return self._database.read(f"stored/{statement}", dataset=self._header.name, graph=self.name, **parameters)

    def _over_all_keys(self, statement: str) -> Records:
        header = self._header
        return read_over_keys(self._database, statement, header.key_limit, dataset=header.name, graph=self.name)

    def _over_entities(self, statement: str, ids: Collection[str], **constants: object) -> Records:
        keys = [self._keys[own] for own in self.entities(ids)]

        def parameters(low: int, high: int) -> dict[str, object]:
            return {"dataset": self._header.name, "keys": keys[low:high], **constants}

        return read_in_batches(self._database, f"stored/{statement}", len(keys), parameters)

    def _read_entities(self, statement: str, **parameters: object) -> dict[str, Entity]:
        return self._keep(self._read(statement, **parameters))

    def _keep(self, records: Records) -> dict[str, Entity]:
        found = {}
        for key, entity_id, name, attributes, values in records:
            self._keys[entity_id] = key
            found[entity_id] = Entity(name, frozenset(zip(attributes or (), values or (), strict=True)))
        self._entities |= found
        return found

    def _facts(self, records: Records) -> Facts:
        return {
            (subject, self._relation_ids[relation], end): _properties(edges or (), attributes or (), values or ())
            for subject, relation, end, edges, attributes, values in records
        }


def _properties(edges: Iterable[int], attributes: Iterable[str], values: Iterable[str]) -> Properties:
    by_edge = defaultdict[int, set[Value]](set)
    for edge, attribute, value in zip(edges, attributes, values, strict=True):
        by_edge[edge].add((attribute, value))
    return frozenset(map(frozenset, by_edge.values()))
