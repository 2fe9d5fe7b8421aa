"""An update's changes as the header and the tables of a switch, in which keys stand for ids."""

import hashlib

import numpy as np
import pandas as pd

from kgalign.data.changes import Changes
from kgalign.data.dataset import Details, rows_by_id
from kgalign.data.errors import KgalignError
from kgalign.data.rules.headings import HEADINGS_BY_GRAPH
from kgalign.data.source import Source
from kgalign.data.vocabulary import captions
from kgalign.graphdb import details
from kgalign.graphdb.batching import read_in_batches
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import FORMAT, ORIGINS, Header
from kgalign.graphdb.journal import Tables
from kgalign.graphdb.updating.region import Region, ids_in
from kgalign.reviews.decisions import REJECT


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
    return digest.hexdigest()


def header_afterwards(header: Header, source: Source, changes: Changes, entities: Region, relations: Region) -> Header:
    changed = {
        "format": FORMAT,
        "fingerprint": source.fingerprint,
        "entities": header.entities + entities.key_limit - header.key_limit - len(entities.deleted),
        "key_limit": entities.key_limit,
        "relations": len(relations.nodes),
        "relation_key_limit": relations.key_limit,
        "facts": header.facts + len(changes.added_facts) - len(changes.deleted_facts),
        "nodes": ORIGINS.dump_json(header.origins | changes.origins).decode(),
        "headings": HEADINGS_BY_GRAPH.dump_json(header.headings_by_graph | changes.headings).decode(),
    }
    if changes.value_types is not None:
        changed["value_types"] = details.types_as_json(Details(value_types=changes.value_types))
    return header.model_copy(update=changed)


def data_tables(header: Header, changes: Changes, entities: Region, relations: Region) -> Tables:
    """Return the tables that `steps.change_data` takes."""

    def keyed(facts: pd.DataFrame) -> pd.DataFrame:
        return facts.drop(columns="graph").assign(
            subject=entities.keys(ids_in(facts, "subject")),
            relation=relations.keys(ids_in(facts, "relation")),
            object=entities.keys(ids_in(facts, "object")),
        )

    names = captions(relations.nodes).set_axis(relations.nodes["key"])
    added_facts = keyed(changes.added_facts)
    entity_keys = entities.keys(changes.entities)
    relation_keys = relations.keys(changes.relations)
    renamed = relation_keys[relation_keys < header.relation_key_limit]
    values = changes.attributes.assign(entity=entity_keys[changes.attributes["entity"]])
    return {
        "changed_entities": changes.entities.assign(key=entity_keys),
        "values": details.as_lists(values.sort_values(["attribute", "value"]), ["entity"]),
        "changed_relations": changes.relations.assign(key=relation_keys),
        "renamed_relations": pd.DataFrame({"key": renamed, "name": names.loc[renamed].to_numpy()}),
        "deleted_facts": keyed(changes.deleted_facts),
        "added_facts": added_facts.assign(name=added_facts["relation"].map(names)),
        "revised_facts": keyed(changes.revised_facts),
        "fact_properties": details.property_lists(Details(keyed(changes.fact_properties))),
        **_cluster_tables("entity", entities),
        **_cluster_tables("relation", relations),
    }


def _cluster_tables(kind: str, region: Region) -> Tables:
    keys = region.nodes["key"].to_numpy()
    canons = keys[region.nodes["canon"]]
    return {
        f"deleted_{kind}_keys": region.deleted[["key"]],
        f"known_{kind}_links": pd.DataFrame(keys[region.new_links], columns=["start", "end"]),
        f"{kind}_canons": pd.DataFrame({"key": keys, "canon": canons}).take(region.relabelled),
    }


def changes_overlaps(changes: Changes, entities: Region) -> bool:
    """Return whether the relations' sizes or overlaps may change."""
    return bool(len(changes.added_facts) or len(changes.deleted_facts) or len(entities.relabelled))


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


def refuse_foreign_edges(database: Database, header: Header, entities: Region, relations: Region) -> None:
    """Raise an error if an edge that kgalign did not make touches a node that is to be deleted."""
    entity_keys = entities.deleted["key"].tolist()
    relation_keys = relations.deleted["key"].tolist()

    def parameters(low: int, high: int) -> dict[str, object]:
        keys = {"entities": entity_keys[low:high], "relations": relation_keys[low:high]}
        return {"dataset": header.name, "owner": header.uid} | keys

    if found := read_in_batches(
        database, "update/foreign_edges", max(len(entity_keys), len(relation_keys)), parameters
    ):
        graph, node_id, edge_type = found[0]
        raise KgalignError(
            f"{graph}:{node_id} cannot be deleted, as an edge {edge_type} that kgalign did not make touches it; "
            "remove that first. Nothing was changed"
        )
