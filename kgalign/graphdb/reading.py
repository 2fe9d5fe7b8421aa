"""Reading a dataset out of Neo4j: what a method may see and, apart from that, the held-out answers.

`training_graph`, `contents` and `facts` refer to entities and relations by the rows of their own tables. The other
functions refer to them by key, and `keys.KeyMap` turns that into a run's rows.

Readers take no lock, so that they work on a read-only database. They check after each read that the dataset is still
the one that they began on.
"""

import json
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.clusters import first_members
from kgalign.data.dataset import (
    FACT_PROPERTIES,
    OVERLAPS,
    VALUE_TYPES,
    Details,
    Heeded,
    HeldOut,
    Rows,
    TrainingGraph,
    no_rows,
    unreviewed_clusters,
)
from kgalign.data.errors import KgalignError
from kgalign.data.node_index import Key
from kgalign.data.progress import log
from kgalign.graphdb import decisions, verdicts
from kgalign.graphdb.batching import Records, read_over_keys
from kgalign.graphdb.database import Database, Reader
from kgalign.graphdb.headers import Header, require_unchanged
from kgalign.graphdb.id_search import key_spans
from kgalign.graphdb.overlaps import measured_overlaps, signature_sizes
from kgalign.reviews.decisions import ACCEPT, REJECT, DecisionState, evaluate_decisions
from kgalign.reviews.traits import Contents
from kgalign.reviews.verdicts import decision_moments, evaluate_verdicts, for_training, has_effect

NODES = {"key": "int64", "graph": "str", "id": "str", "name": "str", "canon": "int64"}
ATTRIBUTES = {"entity": "int64", "attribute": "str", "value": "str"}


def training_graph(database: Database, header: Header) -> TrainingGraph:
    """Return all that a method may see of a dataset, with its decisions and verdicts applied."""
    stored = contents(database, header)
    sizes = (len(stored.entities), len(stored.relations), len(stored.facts))
    if sizes != (header.entities, header.relations, header.facts):
        raise KgalignError(f"nodes or facts of {header.name!r} were changed by hand; drop it and ingest it again")
    decided = evaluate_decisions(decisions.read(database, header.name), stored.entities)
    overlaps = _overlaps(database, header, stored, decided)
    require_unchanged(database, header)
    if len(decided.decisions):
        counts = [f"{len(decided.active(decision)):,}" for decision in (ACCEPT, REJECT)]
        log.info("Links from reviews: %s accepted, %s rejected", *counts)
        decisions.warn_of_suspended(decided)

    entity_table = stored.entities
    if decided.overrules(entity_table) or len(decided.active(ACCEPT)):
        entity_table = decided.applied(entity_table)
    relation_table = stored.relations.assign(name="") if header.benchmark else stored.relations
    relation_rows = rows_by_key(relation_table["key"].to_numpy())
    graph = TrainingGraph(
        header.source,
        entity_table.drop(columns="key"),
        relation_table.drop(columns="key"),
        stored.facts,
        stored.attributes,
        overlaps.assign(left=relation_rows[overlaps["left"]], right=relation_rows[overlaps["right"]]),
        decided.rejected,
        header.column_rules,
        header.headings_by_graph,
    )
    return _with_verdicts(database, header, graph, stored, decided)


def _with_verdicts(
    database: Database, header: Header, graph: TrainingGraph, stored: Contents, decided: DecisionState
) -> TrainingGraph:
    said = verdicts.read(database, header.name)
    moments = decision_moments(decided.decisions, said)
    graph = replace(graph, heeded=Heeded(len(moments), int(moments.max(initial=0))))
    if not has_effect(said):
        return graph
    entity_rows, relation_rows = (rows_by_key(own["key"].to_numpy()) for own in (stored.entities, stored.relations))
    hidden = held_out(database, header).renumbered(entity_rows, relation_rows)
    state = evaluate_verdicts(said, stored.entities, stored.relations)
    return for_training(graph, state, np.concatenate([hidden.validation_facts, hidden.test_facts]))


def contents(database: Database, header: Header) -> Contents:
    """Return the entities with their values and facts, less the facts of any node that was deleted by hand."""
    entity_table = entities(database, header)
    relation_table = relations(database, header)
    values = attributes(database, header)
    values["entity"] = pd.Index(entity_table["key"]).get_indexer(values["entity"])
    return Contents(entity_table, relation_table, facts(database, header, entity_table, relation_table), values)


def facts(database: Reader, header: Header, entity_table: pd.DataFrame, relation_table: pd.DataFrame) -> Rows:
    """Return the facts in the rows of these tables, less any that has no row there."""
    entity_keys = pd.Index(entity_table["key"])
    relation_keys = pd.Index(relation_table["key"])
    s, r, o = _rows(_read(database, header, "read/facts"), 3).T
    found = np.column_stack([entity_keys.get_indexer(s), relation_keys.get_indexer(r), entity_keys.get_indexer(o)])
    return np.asarray(found[(found >= 0).all(1)])


def entities(database: Reader, header: Header) -> pd.DataFrame:
    """Return the columns NODES of all entities, in the order of their keys.

    `canon` is the lowest row of the entity's cluster, where Neo4j holds the lowest key. It ignores the decisions.
    """
    # A record's own `data` would walk every list in Python, and take longer than the reading.
    parts = [pd.DataFrame(dict(record)).astype(NODES) for record in _read(database, header, "read/entities")]
    table = pd.concat(parts).sort_values("key", ignore_index=True)
    return table.assign(canon=first_members(table["canon"].to_numpy()))


def entities_with_ids(database: Reader, header: Header, wanted: Collection[Key]) -> pd.DataFrame:
    """Return the columns NODES of those of the `wanted` entities that exist, and perhaps of some with the same ids."""
    spans = key_spans(database, header.name, wanted)
    ids = [entity_id for _, entity_id in wanted]
    return table_of(database.read("read/entities_in_spans", dataset=header.name, spans=spans, ids=ids), NODES)


def relations(database: Reader, header: Header) -> pd.DataFrame:
    """Return the columns NODES of all relations, in the order of their keys. `canon` is a row here too."""
    table = _table(database, header, "relations", NODES)
    return table.assign(canon=first_members(table["canon"].to_numpy()))


def attributes(database: Database, header: Header, keys: Rows | None = None) -> pd.DataFrame:
    """Return the columns ATTRIBUTES for the entities with these keys, or for all."""
    if keys is None:
        records = database.read("read/attributes", dataset=header.name)
        require_unchanged(database, header)
        lists = pd.DataFrame(map(tuple, records), columns=list(ATTRIBUTES))
        values = lists.explode(["attribute", "value"]).dropna().astype(ATTRIBUTES)
        return values.sort_values(["entity", "attribute"], ignore_index=True)
    return _table(database, header, "values", ATTRIBUTES, keys=np.unique(keys).tolist())


def details(database: Database, header: Header) -> Details:
    """Return the facts' properties, by the keys of each fact, and the values' types. Both tables are sorted."""
    lists = pd.DataFrame(map(tuple, _read(database, header, "details/read")), columns=list(FACT_PROPERTIES))
    properties = lists.explode(["edge", "attribute", "value"]).astype(FACT_PROPERTIES)
    types = pd.DataFrame(json.loads(header.value_types), columns=list(VALUE_TYPES)).astype(VALUE_TYPES)
    return Details(properties.sort_values(list(FACT_PROPERTIES), ignore_index=True), types)


def held_out(database: Database, header: Header) -> HeldOut:
    return HeldOut(
        _rows(_read(database, header, "read/held_out_facts", fold="validation"), 3),
        _rows(_read(database, header, "read/held_out_facts", fold="test"), 3),
        _rows(_read(database, header, "read/held_out_links"), 2),
        _rows(_read(database, header, "read/held_out_relation_links", total=header.relation_key_limit), 2),
    )


def rows_by_key(keys: Rows) -> Rows:
    """Given the key of each row, return an array that has the row of each key."""
    rows = np.full(keys.max(initial=-1) + 1, -1)
    rows[keys] = np.arange(len(keys))
    return rows


def table_of(records: Records, types: dict[str, str]) -> pd.DataFrame:
    """Return records as a table with these columns and types."""
    return pd.DataFrame([tuple(record) for record in records], columns=list(types)).astype(types)


def _overlaps(database: Database, header: Header, stored: Contents, decided: DecisionState) -> pd.DataFrame:
    """Return the relations' overlaps under the decisions. The stored ones serve if no decision changes a cluster."""
    if decided.overrules(stored.entities):
        ingested = _measured_overlaps(database, header, stored, decided.known)
    else:
        ingested = _table(database, header, "overlaps", OVERLAPS)
    if decided.active(ACCEPT).empty:
        return ingested
    shared_without_reviews = ingested.set_index(["left", "right"])["shared"].rename("ingested")
    overlaps = _measured_overlaps(database, header, stored, decided.clusters)
    return overlaps.join(shared_without_reviews, on=["left", "right"])


def _measured_overlaps(database: Database, header: Header, stored: Contents, labels: Rows) -> pd.DataFrame:
    """Return the overlaps with these `labels`, which are rows, as the entities' clusters."""
    keys = stored.entities["key"].to_numpy()
    sizes = pd.Series(signature_sizes(stored.facts, labels, len(stored.relations)), stored.relations["key"])
    is_changed = np.isin(labels, labels[labels != unreviewed_clusters(stored.entities)])
    changed = dict(zip(map(str, keys[is_changed]), keys[labels[is_changed]].tolist(), strict=True))
    return measured_overlaps(database, header.name, keys, labels, changed, sizes)


def _table(
    database: Reader, header: Header, statement: str, types: dict[str, str], **parameters: object
) -> pd.DataFrame:
    """Return the rows of a statement, sorted by their first two columns."""
    records = database.read(f"read/{statement}", dataset=header.name, **parameters)
    require_unchanged(database, header)
    return table_of(records, types).sort_values(list(types)[:2], ignore_index=True)


def _read(database: Reader, header: Header, statement: str, total: int | None = None, **parameters: object) -> Records:
    """Run a statement over the keys of all entities, or over `total` keys."""
    total = header.key_limit if total is None else total
    records = read_over_keys(database, statement, total, dataset=header.name, **parameters)
    require_unchanged(database, header)
    return records


def _rows(records: Records, width: int) -> Rows:
    """Join records that have one list for each column into one array, shape (rows, width)."""
    parts = [np.array(list(lists), np.int64).T for lists in records]
    return np.concatenate([no_rows(width), *parts])
