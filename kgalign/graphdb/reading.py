"""A dataset out of Neo4j: what a method may see and, apart from that, the answers.

Readers take no lock, so that they work on a read-only database. They check after each read that the dataset is still
the one that they began on.
"""

import json

import numpy as np
import pandas as pd

from kgalign.data.dataset import (
    FACT_PROPERTIES,
    OVERLAPS,
    VALUE_TYPES,
    Details,
    HeldOut,
    Rows,
    TrainingGraph,
    no_rows,
    unreviewed_clusters,
)
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.graphdb import decisions
from kgalign.graphdb.batching import Records, read_over_keys
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header, require_unchanged
from kgalign.graphdb.overlaps import measured_overlaps
from kgalign.reviews.decisions import ACCEPT, REJECT, evaluate_decisions
from kgalign.reviews.traits import Contents

NODES = {"key": "int64", "graph": "str", "id": "str", "name": "str", "canon": "int64"}
ATTRIBUTES = {"entity": "int64", "attribute": "str", "value": "str"}


def training_graph(database: Database, header: Header) -> TrainingGraph:
    given, relations = entities(database, header), _table(database, header, "relations", NODES)
    facts, values = _facts(database, header), attributes(database, header)
    if (len(given), len(relations), len(facts)) != (header.entities, header.relations, header.facts):
        raise KgalignError(f"nodes or facts of {header.name!r} were changed by hand; drop it and ingest it again")
    decided = evaluate_decisions(decisions.read(database, header.name), given)
    overlaps = _table(database, header, "overlaps", OVERLAPS)
    if decided.overrules(given):
        overlaps = _overlaps_anew(database, header, given, decided.known)
    if len(decided.active(ACCEPT)):
        before = overlaps.set_index(["left", "right"])["shared"].rename("ingested")
        overlaps = _overlaps_anew(database, header, given, decided.classes)
        overlaps = overlaps.join(before, on=["left", "right"])
    if decided.overrules(given) or len(decided.active(ACCEPT)):
        given = decided.applied(given)
    require_unchanged(database, header)
    if len(decided.decisions):
        counts = (f"{len(decided.active(decision)):,}" for decision in (ACCEPT, REJECT))
        log.info("Links from reviews: %s accepted, %s rejected", *counts)
        decisions.warn_of_suspended(decided)
    if header.benchmark:
        relations["name"] = ""
    return TrainingGraph(header.source, given, relations, facts, values, overlaps, decided.rejected)


def entities(database: Database, header: Header) -> pd.DataFrame:
    parts = [pd.DataFrame(record.data()).astype(NODES) for record in _read(database, header, "read/entities")]
    return pd.concat(parts).sort_values("key", ignore_index=True)


def contents(database: Database, header: Header) -> Contents:
    """Return the entities with their values and facts. Unlike training, this does without nodes deleted by hand."""
    given, relations = entities(database, header), _table(database, header, "relations", NODES)
    entity_rows, relation_rows = pd.Index(given["key"]), pd.Index(relations["key"])
    keys = zip((entity_rows, relation_rows, entity_rows), _facts(database, header).T, strict=True)
    facts = np.column_stack([rows.get_indexer(pd.Index(column)) for rows, column in keys])
    values = attributes(database, header)
    values["entity"] = entity_rows.get_indexer(pd.Index(values["entity"]))
    return Contents(given, relations, facts[(facts >= 0).all(1)], values)


def relation_names(database: Database, header: Header) -> pd.Series:
    """By key. People see them, also where methods may not."""
    return _table(database, header, "relations", NODES)["name"]


def attributes(database: Database, header: Header, keys: Rows | None = None) -> pd.DataFrame:
    """Of all entities, or of those with these keys."""
    if keys is None:
        return _table(database, header, "attributes", ATTRIBUTES)
    return _table(database, header, "values", ATTRIBUTES, keys=np.unique(keys).tolist())


def details(database: Database, header: Header) -> Details:
    """Return the facts' properties, by the keys of each fact, and the values' types. Both tables are sorted."""
    lists = pd.DataFrame(map(tuple, _read(database, header, "details/read")), columns=list(FACT_PROPERTIES))
    properties = lists.explode(["edge", "attribute", "value"]).astype(FACT_PROPERTIES)
    types = pd.DataFrame(json.loads(header.value_types), columns=list(VALUE_TYPES)).astype(VALUE_TYPES)
    return Details(properties.sort_values(list(FACT_PROPERTIES), ignore_index=True), types)


def written_confidences(database: Database, header: Header, run: str, s: int, r: int, o: int) -> list[float | None]:
    """One, if this fact was written back from this run."""
    records = database.read("read/predicted_fact", dataset=header.name, run=run, subject=s, relation=r, object=o)
    return [record["confidence"] for record in records]


def _table(
    database: Database, header: Header, statement: str, types: dict[str, str], **parameters: object
) -> pd.DataFrame:
    records = database.read(f"read/{statement}", dataset=header.name, **parameters)
    require_unchanged(database, header)
    found = pd.DataFrame([tuple(record) for record in records], columns=list(types)).astype(types)
    return found.sort_values(list(types)[:2], ignore_index=True)


def _overlaps_anew(database: Database, header: Header, given: pd.DataFrame, labels: Rows) -> pd.DataFrame:
    """Return the overlaps with these `labels` as the entities' classes."""
    changed = np.isin(labels, labels[labels != unreviewed_clusters(given)])
    classes = dict(zip(map(str, given["key"][changed]), labels[changed].tolist(), strict=True))
    return measured_overlaps(database, header.name, given["key"].to_numpy(), labels, classes)


def held_out(database: Database, header: Header) -> HeldOut:
    return HeldOut(
        _rows(_read(database, header, "read/held_out_facts", fold="validation"), 3),
        _rows(_read(database, header, "read/held_out_facts", fold="test"), 3),
        _rows(_read(database, header, "read/held_out_links"), 2),
        _rows(_read(database, header, "read/held_out_relation_links", total=header.relations), 2),
    )


def _read(
    database: Database, header: Header, statement: str, total: int | None = None, **parameters: object
) -> Records:
    """Run a statement over the keys of all entities, or over `total` keys."""
    total = header.entities if total is None else total
    records = read_over_keys(database, statement, total, dataset=header.name, **parameters)
    require_unchanged(database, header)
    return records


def _facts(database: Database, header: Header) -> Rows:
    return _rows(_read(database, header, "read/facts"), 3)


def _rows(records: Records, width: int) -> Rows:
    """Each record has one list for each column."""
    return np.concatenate([no_rows(width), *(np.array(list(lists), np.int64).T for lists in records)])
