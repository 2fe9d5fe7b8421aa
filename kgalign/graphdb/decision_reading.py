"""Reading a dataset's decisions: all, the latest, or those that can bear on some entities."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from neo4j import Record

from kgalign.data.node_index import Key, NodeIndex, end_keys, keys_of
from kgalign.graphdb.batching import Records
from kgalign.graphdb.database import Transaction
from kgalign.graphdb.id_search import key_spans
from kgalign.reviews.decisions import COLUMNS, REJECT

TEXTS = [*COLUMNS, "comment", "pair", "lost", "other_lost", "split"]
# `moment` is the time in milliseconds. The traits are tuples.
OTHERS = {"traits": object, "other_traits": object, "duplicates": bool, "moment": np.int64, "number": np.int64}


class Surroundings(NamedTuple):
    """Some entities, with all that any link or decision joins to them. No other decision can bear on them."""

    entities: pd.DataFrame
    decisions: pd.DataFrame


def read_since(transaction: Transaction, name: str, moment: int = 0) -> pd.DataFrame:
    """Return the decisions from this moment on, the oldest first, as `evaluate_decisions` takes them."""
    records = transaction.run("review/decisions", dataset=name, since=moment, ids=None)
    return with_known_links(transaction, name, _table(records))


def read_around(transaction: Transaction, name: str, entities: NodeIndex, start: Iterable[Key]) -> Surroundings:
    """Return the surroundings of the entities with these keys. The index is of all stored entities."""
    stored = entities.table
    reached: set[Key] = set()
    rows: set[int] = set()
    records: dict[str, Record] = {}
    frontier = set(start)
    while frontier:
        new_rows = entities.with_clusters(entities.rows(frontier))
        members = stored.take(new_rows)
        frontier.update(keys_of(members))
        reached |= frontier
        rows.update(new_rows.tolist())
        found = transaction.run("review/decisions", dataset=name, since=0, ids=[key[1] for key in frontier])
        ends = [((own["graph"], own["id"]), (own["other_graph"], own["other_id"])) for own in found]
        touching = [(own, pair) for own, pair in zip(found, ends, strict=True) if not frontier.isdisjoint(pair)]
        records |= {own["pair"]: own for own, _ in touching}
        linked = transaction.run("review/linked", dataset=name, keys=members["key"].tolist())
        frontier = {*(end for _, pair in touching for end in pair), *map(tuple, linked)} - reached
    part = entities.part(np.array(sorted(rows), np.int64))
    return Surroundings(part, with_known_links(transaction, name, _table(list(records.values())), part))


def with_known_links(
    transaction: Transaction, name: str, table: pd.DataFrame, entities: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Add the column `known_links`, which `evaluate_decisions` needs where a rejection lies in an ingested cluster.

    If `entities` holds the decisions' ends and has no such cluster, nothing is read.
    """
    might_be_contested = entities is None or entities["canon"].duplicated().any()
    rejections = table[table["decision"] == REJECT] if might_be_contested else table[:0]
    contested = _contested_clusters(transaction, name, rejections)
    links = defaultdict(list)
    if contested:
        for label, *link in transaction.run("review/known_links", dataset=name, labels=list(contested.values())):
            links[label].append(tuple(link))
    cells = [links[contested.get(number)] for number in table.index]
    return table.assign(known_links=pd.Series(cells, table.index, object))


def _table(records: Records) -> pd.DataFrame:
    # The server would need memory for all of them to sort them.
    records = sorted(records, key=lambda record: record["number"])
    types = dict.fromkeys(TEXTS, "str") | OTHERS
    cells = {column: [record[column] for record in records] for column in types}
    cells |= {column: list(map(tuple, cells[column])) for column in ("traits", "other_traits")}
    return pd.DataFrame({column: pd.Series(own, dtype=types[column]) for column, own in cells.items()})


def _contested_clusters(transaction: Transaction, name: str, rejections: pd.DataFrame) -> dict[int, int]:
    """Return the label of the ingested cluster of each rejection whose two entities are in one."""
    if rejections.empty:
        return {}
    ends = set(end_keys(rejections))
    spans = key_spans(transaction, name, ends)
    records = transaction.run("review/clusters", dataset=name, ids=[key[1] for key in ends], spans=spans)
    labels = {(graph, entity_id): label for graph, entity_id, label in records}
    contested = {}
    for number, first, second in zip(rejections.index, keys_of(rejections), keys_of(rejections, "other_"), strict=True):
        if first in labels and labels[first] == labels.get(second):
            contested[number] = labels[first]
    return contested
