"""An update's changes as the header and the tables of a switch, in which keys stand for ids."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kgalign.data.changes import Changes
from kgalign.data.dataset import Details, rows_by_id
from kgalign.data.errors import KgalignError
from kgalign.data.rules.headings import HEADINGS_BY_GRAPH
from kgalign.data.source import Source
from kgalign.data.vocabulary import captions
from kgalign.graphdb import details, switch
from kgalign.graphdb.batching import read_in_batches
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import FORMAT, ORIGINS, Header
from kgalign.graphdb.journal import Tables
from kgalign.graphdb.updating.region import Region, ids_in
from kgalign.reviews.decisions import REJECT


@dataclass(frozen=True)
class Plan:
    """The `changes` to the dataset of `header`, whose data is then that of `source`."""

    header: Header
    source: Source
    changes: Changes
    entities: Region
    relations: Region
    moves: pd.DataFrame
    """The decisions that change, as `following.trace_changes` returns them."""

    def refuse_foreign_edges(self, database: Database) -> None:
        """Raise an error if an edge that kgalign did not make touches a node that is to be deleted."""
        entity_keys = self.entities.deleted["key"].tolist()
        relation_keys = self.relations.deleted["key"].tolist()

        def parameters(low: int, high: int) -> dict[str, object]:
            keys = {"entities": entity_keys[low:high], "relations": relation_keys[low:high]}
            return {"dataset": self.header.name, "owner": self.header.uid} | keys

        total = max(len(entity_keys), len(relation_keys))
        if found := read_in_batches(database, "update/foreign_edges", total, parameters):
            graph, node_id, edge_type = found[0]
            raise KgalignError(
                f"{graph}:{node_id} cannot be deleted, as an edge {edge_type} that kgalign did not make touches it; "
                "remove that first. Nothing was changed"
            )

    def commit(
        self, database: Database, has_decisions: bool, edges: Tables | None = None, run: dict[str, Any] | None = None
    ) -> int:
        """Store it all as one switch, with any predicted `edges` of a `run`. Return the number at the user's nodes."""
        tables = self._data_tables() | (edges or {})
        if len(self.moves):
            tables["moves"] = self.moves
        # Only a whole writeback has links of relations, and it works on all entities.
        if "relation_links" not in tables:
            tables["region"] = self.entities.nodes
        changes_facts = len(self.changes.added_facts) or len(self.changes.deleted_facts)
        measure = bool(len(self.relations.nodes) and (changes_facts or len(self.entities.relabelled)))
        # Working out the predictions takes long enough for the user to add an edge.
        self.refuse_foreign_edges(database)
        header = self._header_afterwards(self._count_stated(database, tables["deleted_facts"]))
        drops_origin = bool(self.changes.dropped_origins)
        return switch.update(database, header, tables, run, measure, has_decisions, drops_origin).own_edges

    def _count_stated(self, database: Database, facts: pd.DataFrame) -> int:
        """Return how many of these stored facts are not held out."""

        def parameters(low: int, high: int) -> dict[str, object]:
            return {"dataset": self.header.name, **facts[low:high].to_dict("list")}

        return sum(count for (count,) in read_in_batches(database, "update/count_facts", len(facts), parameters))

    def _header_afterwards(self, deleted_facts: int) -> Header:
        added = self.entities.key_limit - self.header.key_limit
        changed = {
            "format": FORMAT,
            "fingerprint": self.source.fingerprint,
            "entities": self.header.entities + added - len(self.entities.deleted),
            "key_limit": self.entities.key_limit,
            "relations": len(self.relations.nodes),
            "relation_key_limit": self.relations.key_limit,
            "facts": self.header.facts + len(self.changes.added_facts) - deleted_facts,
            "nodes": ORIGINS.dump_json(self.changes.origins_after(self.header.origins)).decode(),
            "headings": HEADINGS_BY_GRAPH.dump_json(self.header.headings_by_graph | self.changes.headings).decode(),
        }
        if self.changes.value_types is not None:
            changed["value_types"] = details.types_as_json(Details(value_types=self.changes.value_types))
        return self.header.model_copy(update=changed)

    def _data_tables(self) -> Tables:
        """Return the tables that `steps.change_data` takes."""

        def keyed(facts: pd.DataFrame) -> pd.DataFrame:
            return facts.drop(columns="graph").assign(
                subject=self.entities.keys(ids_in(facts, "subject")),
                relation=self.relations.keys(ids_in(facts, "relation")),
                object=self.entities.keys(ids_in(facts, "object")),
            )

        names = captions(self.relations.nodes).set_axis(self.relations.nodes["key"])
        added_facts = keyed(self.changes.added_facts)
        entity_keys = self.entities.keys(self.changes.entities)
        relation_keys = self.relations.keys(self.changes.relations)
        renamed = relation_keys[relation_keys < self.header.relation_key_limit]
        values = self.changes.attributes.assign(entity=entity_keys[self.changes.attributes["entity"]])
        return {
            "changed_entities": self.changes.entities.assign(key=entity_keys),
            "values": details.as_lists(values.sort_values(["attribute", "value"]), ["entity"]),
            "changed_relations": self.changes.relations.assign(key=relation_keys),
            "renamed_relations": pd.DataFrame({"key": renamed, "name": names.loc[renamed].to_numpy()}),
            "deleted_facts": keyed(self.changes.deleted_facts),
            "added_facts": added_facts.assign(name=added_facts["relation"].map(names)),
            "revised_facts": keyed(self.changes.revised_facts),
            "fact_properties": details.property_lists(Details(keyed(self.changes.fact_properties))),
            **_cluster_tables("entity", self.entities),
            **_cluster_tables("relation", self.relations),
        }


def _cluster_tables(kind: str, region: Region) -> Tables:
    keys = region.nodes["key"].to_numpy()
    canons = keys[region.nodes["canon"]]
    return {
        f"deleted_{kind}_keys": region.deleted[["key"]],
        f"known_{kind}_links": pd.DataFrame(keys[region.new_links], columns=["start", "end"]),
        f"{kind}_canons": pd.DataFrame({"key": keys, "canon": canons}).take(region.relabelled),
    }


def fingerprint_afterwards(header: Header, changes: Changes) -> str:
    """Return a digest of the present fingerprint and the changes, which ignores the order of their rows."""
    owners = changes.entities[["graph", "id"]].take(changes.attributes["entity"]).reset_index(drop=True)
    values = owners.join(changes.attributes[["attribute", "value"]].reset_index(drop=True))
    digest = hashlib.sha256(header.fingerprint.encode())
    for name, table in (vars(changes) | {"attributes": values}).items():
        if isinstance(table, pd.DataFrame):
            digest.update(name.encode())
            digest.update(table.sort_values(list(table.columns)).to_json(orient="values").encode())
    digest.update(ORIGINS.dump_json(dict(sorted(changes.origins.items()))))
    digest.update("\t".join(changes.dropped_origins).encode())
    return digest.hexdigest()


def with_known_links(decisions: pd.DataFrame, entities: Region) -> pd.DataFrame:
    """Return the decisions with the column `known_links` as it will be. The region must hold their entities."""
    nodes = entities.nodes
    labels = np.r_[nodes["canon"], -1]
    first = labels[rows_by_id(nodes, ids_in(decisions, "id"))]
    second = labels[rows_by_id(nodes, ids_in(decisions, "other_id", "other_graph"))]
    contested = np.where((decisions["decision"] == REJECT) & (first == second), first, -1)
    ids = nodes[["graph", "id"]].to_numpy()
    links: dict[int, list[tuple[str, ...]]] = {label: [] for label in contested}
    for x, y in entities.links[np.isin(labels[entities.links[:, 0]], contested)]:
        links[labels[x]].append((*ids[x], *ids[y]))
    return decisions.assign(known_links=pd.Series([links[label] for label in contested], decisions.index, object))
