"""Verdicts in Neo4j. The KgaVerdict nodes are the record, and edges show those that accept or reject something."""

import hashlib
import json
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.data.node_index import NodeIndex, end_keys
from kgalign.graphdb.batching import SingleTransaction, Writer
from kgalign.graphdb.database import Database, Reader, Transaction
from kgalign.graphdb.decisions import not_stored_yet, refuse_suspended
from kgalign.graphdb.headers import Header, require_unchanged
from kgalign.reviews.verdicts import FACT, RELATION, UNSURE, VERDICT_COLUMNS, Case, evaluate_verdicts

TYPES = dict.fromkeys([*VERDICT_COLUMNS, "pair"], "str") | {"moment": "int64"}


class StoredNodes(NamedTuple):
    """All of a dataset's entities and relations, with their keys."""

    entities: NodeIndex
    relations: NodeIndex


def read(database: Reader, name: str, since: int = 0, pairs: Collection[str] | None = None) -> pd.DataFrame:
    """Return the columns TYPES of the verdicts `since` a moment, the oldest first.

    With `pairs`, these are only the verdicts that have one of those keys, and all that are about relations.
    """
    records = database.read("verdicts/read", dataset=name, since=since, pairs=None if pairs is None else list(pairs))
    rows = sorted(map(tuple, records), key=lambda row: row[-1])
    return pd.DataFrame(rows, columns=list(TYPES)).astype(TYPES)


def verdict_keys(table: pd.DataFrame) -> list[str]:
    """Return a key for each verdict. A case has one acceptance or rejection, and a doubt of each reviewer."""
    keys = []
    for row in table.itertuples():
        case = Case._make(getattr(row, column) for column in Case._fields)
        parts = [*case.identity, row.by if row.decision == UNSURE else None]
        keys.append(hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32])
    return keys


def record(
    database: Database, header: Header, nodes: StoredNodes, new: pd.DataFrame, overwrites: bool = True
) -> pd.DataFrame:
    """Store all of `new` or none, and return those that were not there already, with their key `pair`.

    It has VERDICT_COLUMNS but for `at`. Unless it `overwrites`, a stored verdict that counts is never replaced.
    """
    name = header.name
    keyed = new.assign(pair=pd.array(verdict_keys(new), "str")).drop_duplicates("pair").reset_index(names="label")

    def work(transaction: Transaction) -> pd.DataFrame:
        require_unchanged(transaction, header)
        stored = read(transaction, name, pairs=keyed["pair"])
        entities = _entities_of(keyed, nodes)
        causes = evaluate_verdicts(stored, entities, nodes.relations.table).suspended
        counting = stored.drop(causes.index[causes != ""])
        added = not_stored_yet(keyed, counting, overwrites)
        _refuse_stated(transaction, name, evaluate_verdicts(added, entities, nodes.relations.table).facts, nodes)
        afterwards = pd.concat([stored[~stored["pair"].isin(added["pair"])], added], ignore_index=True)
        links = evaluate_verdicts(afterwards, entities, nodes.relations.table).relation_links.decisions
        refuse_suspended(links[links["pair"].isin(added["pair"])])
        writer = SingleTransaction(database, transaction)
        writer.write_rows("verdicts/record", dict(added.drop(columns="label")), "Verdicts", dataset=name)
        show(writer, name, afterwards, entities, nodes.relations.table)
        return added

    with database.exclusively(name):
        return database.atomically(work)


def forget(database: Database, header: Header, nodes: StoredNodes, wanted: pd.DataFrame) -> bool:
    """Delete the verdicts that equal a row of `wanted` in all its columns, and return whether there were any.

    Those columns include the key `pair`.
    """
    name = header.name

    def work(transaction: Transaction) -> bool:
        require_unchanged(transaction, header)
        stored = read(transaction, name, pairs=wanted["pair"])
        forgotten = stored.merge(wanted)
        if forgotten.empty:
            return False
        writer = SingleTransaction(database, transaction)
        entities = _entities_of(forgotten, nodes)
        _clear_facts(writer, name, evaluate_verdicts(forgotten, entities, nodes.relations.table).facts, entities)
        transaction.run("verdicts/forget", dataset=name, pair=forgotten["pair"].tolist())
        is_left = (stored["kind"] == RELATION) & ~stored["pair"].isin(forgotten["pair"])
        _show_relation_links(writer, name, stored[is_left], nodes.relations.table)
        return True

    with database.exclusively(name):
        return database.atomically(work)


def show(writer: Writer, name: str, verdicts: pd.DataFrame, entities: pd.DataFrame, relations: pd.DataFrame) -> None:
    """Make the edges show some verdicts on facts, and all those on relations. This may be repeated.

    The `entities` include the ends of the facts.
    """
    facts = evaluate_verdicts(verdicts[verdicts["kind"] == FACT], entities, relations).facts
    _clear_facts(writer, name, facts, entities)
    counting = facts[facts["suspended"] == ""]
    columns = _edges(counting, entities) | {"relation": relations["key"].to_numpy()[counting["r"]]}
    writer.write_rows("verdicts/show_facts", columns, "Verdicts", dataset=name)
    _show_relation_links(writer, name, verdicts[verdicts["kind"] == RELATION], relations)


def _refuse_stated(transaction: Transaction, name: str, facts: pd.DataFrame, nodes: StoredNodes) -> None:
    """Raise an error if a source states any of these facts, as no verdict would change that."""
    if facts.empty:
        return
    subjects, objects = nodes.entities.table["key"].to_numpy()[nodes.entities.rows(end_keys(facts))].reshape(2, -1)
    relations = nodes.relations.table["key"].to_numpy()[facts["r"]]
    keys = {"subject": subjects.tolist(), "relation": relations.tolist(), "object": objects.tolist()}
    ((stated,),) = transaction.run("update/count_facts", dataset=name, **keys)
    if stated:
        raise KgalignError("the source states this fact, so there is nothing to decide; an update can delete it")


def _show_relation_links(writer: Writer, name: str, verdicts: pd.DataFrame, relations: pd.DataFrame) -> None:
    links = evaluate_verdicts(verdicts, relations[:0], relations).relation_links.decisions
    writer.write("verdicts/clear_relation_links", dataset=name)
    edges = _edges(links[links["suspended"] == ""], relations)
    writer.write_rows("verdicts/show_relation_links", edges, "Verdicts", dataset=name)


def _clear_facts(writer: Writer, name: str, facts: pd.DataFrame, entities: pd.DataFrame) -> None:
    present = facts[(facts["x"] >= 0) & (facts["y"] >= 0)]
    writer.write_rows("verdicts/clear_facts", _edges(present, entities), "Verdicts", dataset=name)


def _edges(verdicts: pd.DataFrame, nodes: pd.DataFrame) -> dict[str, np.ndarray]:
    keys = nodes["key"].to_numpy()
    return {"pair": verdicts["pair"].to_numpy(), "start": keys[verdicts["x"]], "end": keys[verdicts["y"]]}


def _entities_of(verdicts: pd.DataFrame, nodes: StoredNodes) -> pd.DataFrame:
    rows = np.unique(nodes.entities.rows(end_keys(verdicts[verdicts["kind"] == FACT])))
    return nodes.entities.part(rows[rows >= 0])
