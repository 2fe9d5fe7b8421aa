"""The part of a dataset that an update works on, as it will be afterwards: some nodes, with their known clusters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kgalign.data.arrays import rows_in
from kgalign.data.changes import IDS, Changes
from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import Rows, empty_table, rows_by_id
from kgalign.data.errors import KgalignError
from kgalign.graphdb import reading
from kgalign.graphdb.batching import read_in_batches
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.graphdb.id_search import key_spans

MAX_SEARCHED = 20_000  # For more ids than this, all entities are read.
NODES = {"key": "int64", "graph": "str", "id": "str", "name": "str"}
STORED_LINKS = {"start": "int64", "end": "int64", "overruled": "bool"}


@dataclass(frozen=True)
class Region:
    """Entities, or relations, with every member of their clusters under the known links."""

    nodes: pd.DataFrame
    """The columns NODES of those that exist afterwards, in the order of their keys, and `canon`, which is a row."""
    deleted: pd.DataFrame
    """The columns NODES of the others."""
    links: Rows
    """The known links afterwards, as pairs of rows."""
    new_links: Rows
    """Those of the `links` that are not stored yet."""
    relabelled: Rows
    """The rows whose cluster gains or loses a member."""
    key_limit: int

    def keys(self, wanted: pd.DataFrame) -> Rows:
        """Return the key of each `graph` and `id`, which may be those of a deleted node."""
        nodes = pd.concat([self.nodes[list(NODES)], self.deleted], ignore_index=True)
        return np.asarray(nodes["key"].to_numpy()[_rows(nodes, wanted)])


def ids_in(table: pd.DataFrame, column: str, graph_column: str = "graph") -> pd.DataFrame:
    """Return two columns of a table as `graph` and `id`."""
    return table[[graph_column, column]].set_axis(list(IDS), axis=1)


def pair_ends(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return `graph` and `id` of the first end of each link or decision, and then those of each second end."""
    return pd.concat([ids_in(pairs, "id"), ids_in(pairs, "other_id", "other_graph")], ignore_index=True)


def entity_region(database: Database, header: Header, changes: Changes, wanted: pd.DataFrame | None) -> Region:
    """Return the entities that the changes name and those of the `wanted` ones that exist, or for None all."""
    stored = _stored_entities(database, header, None if wanted is None else pd.concat([wanted, _named_in(changes)]))
    stored, links = _with_clusters(database, header, stored)
    return _afterwards(stored, links, changes.entities, changes.deleted, changes.links, header.key_limit)


def relation_region(database: Database, header: Header, changes: Changes) -> Region:
    """Return all relations."""
    stored = reading.relations(database, header)[list(NODES)]
    links = reading.table_of(database.read("update/relation_links", dataset=header.name), STORED_LINKS)
    listed, deleted = changes.relations, changes.deleted_relations
    return _afterwards(stored, links, listed, deleted, changes.relation_links, header.relation_key_limit)


def _named_in(changes: Changes) -> pd.DataFrame:
    facts = pd.concat([changes.added_facts, changes.deleted_facts, changes.revised_facts])
    ends = [ids_in(facts, "subject"), ids_in(facts, "object"), pair_ends(changes.links)]
    return pd.concat([ids_in(changes.entities, "id"), changes.deleted, *ends])


def _stored_entities(database: Database, header: Header, wanted: pd.DataFrame | None) -> pd.DataFrame:
    if wanted is None:
        return reading.entities(database, header)[list(NODES)]
    wanted = wanted[list(IDS)].drop_duplicates()
    if len(wanted) > MAX_SEARCHED:
        return _stored_entities(database, header, None).merge(wanted)
    spans = key_spans(database, header.name, list(zip(wanted["graph"], wanted["id"], strict=True)))
    records = database.read(
        "update/entities_by_id", dataset=header.name, spans=spans, ids=wanted["id"].unique().tolist()
    )
    return reading.table_of(records, NODES).merge(wanted)


def _with_clusters(database: Database, header: Header, nodes: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the nodes with all that known links lead to, and the columns STORED_LINKS of those, both ways."""
    links = [empty_table(STORED_LINKS)]
    reached = nodes
    while len(reached):
        found = _links_of(database, header, reached["key"].tolist())
        links.append(found.rename(columns={"key": "end"})[list(STORED_LINKS)])
        reached = found.loc[~found["key"].isin(nodes["key"]), list(NODES)].drop_duplicates("key")
        nodes = pd.concat([nodes, reached])
    return nodes.sort_values("key", ignore_index=True), pd.concat(links, ignore_index=True)


def _links_of(database: Database, header: Header, keys: list[int]) -> pd.DataFrame:
    def parameters(low: int, high: int) -> dict[str, object]:
        return {"dataset": header.name, "keys": keys[low:high]}

    records = read_in_batches(database, "update/entity_links", len(keys), parameters)
    return reading.table_of(records, {"start": "int64", "overruled": "bool"} | NODES)


def _afterwards(
    stored: pd.DataFrame,
    links: pd.DataFrame,
    changed: pd.DataFrame,
    deleted: pd.DataFrame,
    new_links: pd.DataFrame,
    key_limit: int,
) -> Region:
    nodes = _with_changed(stored, changed, key_limit)
    is_deleted = np.zeros(len(nodes), bool)
    is_deleted[_rows(nodes, deleted)] = True
    pairs = np.searchsorted(nodes["key"], links[["start", "end"]].to_numpy())
    given = _rows(nodes, pair_ends(new_links)).reshape(2, -1).T
    added = np.unique(np.sort(np.r_[given, _bridges(pairs[~links["overruled"]], is_deleted)]), axis=0)
    added = added[~rows_in(added, pairs)]
    is_cut = is_deleted[pairs].any(axis=1)
    touched = np.r_[added.ravel(), pairs[is_cut].ravel()]

    row_afterwards = np.cumsum(~is_deleted) - 1
    remaining = row_afterwards[np.r_[pairs[~is_cut & (pairs[:, 0] < pairs[:, 1])], added]]
    labels = connected_clusters(int((~is_deleted).sum()), remaining)
    return Region(
        nodes=nodes[~is_deleted].reset_index(drop=True).assign(canon=labels),
        deleted=nodes[is_deleted],
        links=remaining,
        new_links=row_afterwards[added],
        relabelled=np.flatnonzero(np.isin(labels, labels[row_afterwards[touched[~is_deleted[touched]]]])),
        key_limit=key_limit + len(nodes) - len(stored),
    )


def _with_changed(stored: pd.DataFrame, changed: pd.DataFrame, key_limit: int) -> pd.DataFrame:
    """Return the nodes with their new names, and after them the new ones, which get keys from `key_limit` on."""
    new = changed[rows_by_id(stored, changed) < 0].sort_values(list(IDS))
    nodes = pd.concat([stored, new.assign(key=key_limit + np.arange(len(new)))[list(NODES)]], ignore_index=True)
    nodes.loc[rows_by_id(nodes, changed), "name"] = changed["name"].to_numpy()
    return nodes


def _bridges(links: Rows, is_deleted: np.ndarray) -> Rows:
    """Return the links that keep together the rows that deleted ones have joined. The `links` are given both ways."""
    gaps = connected_clusters(len(is_deleted), links[is_deleted[links].all(axis=1)])
    outward = links[is_deleted[links[:, 0]] & ~is_deleted[links[:, 1]]]
    neighbours = pd.Series(outward[:, 1])
    bridges = np.column_stack([neighbours.groupby(gaps[outward[:, 0]]).transform("min"), neighbours])
    return np.asarray(bridges[bridges[:, 0] != bridges[:, 1]], np.int64)


def _rows(nodes: pd.DataFrame, wanted: pd.DataFrame) -> Rows:
    rows = rows_by_id(nodes, wanted)
    if len(rows) != len(wanted) or (rows < 0).any():
        raise KgalignError("nodes of this dataset were changed by hand; drop it and ingest it again")
    return rows
