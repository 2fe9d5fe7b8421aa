"""The types that carry graphs from files to a method.

An entity or relation is known by its row in its table. Facts are (n, 3) arrays of subject, relation and object rows,
and links are (n, 2) arrays of rows.
"""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kgalign.data.nodes import Origin
from kgalign.data.source import Source
from kgalign.data.vocabulary import NAMES

Rows = NDArray[np.int64]


def no_rows(width: int) -> Rows:
    return np.empty((0, width), np.int64)


NO_PAIRS = no_rows(2)


def ingested_clusters(table: pd.DataFrame) -> Rows:
    """Return the clusters under the ingested links that no rejection overrules, without any accepted link."""
    return np.asarray(table.get("ingested", table["canon"]))


def unreviewed_clusters(table: pd.DataFrame) -> Rows:
    """Return the clusters under all ingested links, even those that a rejection overrules."""
    return np.asarray(table.get("unreviewed", ingested_clusters(table)))


def graph_numbers(table: pd.DataFrame, entities: pd.DataFrame) -> Rows:
    """Return the number of the graph of each row of `table`. Graphs are numbered in the order of their names."""
    return np.asarray(pd.Index(sorted(entities["graph"].unique())).get_indexer(table["graph"]), np.int64)


def rows_by_id(table: pd.DataFrame, wanted: pd.DataFrame) -> Rows:
    """Return the row of `table` that has the `graph` and `id` of each row of `wanted`, or -1."""
    rows = table[["graph", "id"]].assign(row=np.arange(len(table)))
    return np.asarray(wanted[["graph", "id"]].merge(rows, how="left")["row"].fillna(-1), np.int64)


@dataclass(frozen=True)
class HeldOut:
    """The answers, for `evaluate` alone."""

    validation_facts: Rows = field(default_factory=lambda: no_rows(3))
    test_facts: Rows = field(default_factory=lambda: no_rows(3))
    links: Rows = field(default_factory=lambda: no_rows(2))
    relation_links: Rows = field(default_factory=lambda: no_rows(2))

    def renumbered(self, entity_rows: Rows, relation_rows: Rows) -> "HeldOut":
        """Return the same answers for other tables, given the row there of each entity and of each relation."""
        validation, test = (
            np.column_stack([entity_rows[facts[:, 0]], relation_rows[facts[:, 1]], entity_rows[facts[:, 2]]])
            for facts in (self.validation_facts, self.test_facts)
        )
        return HeldOut(validation, test, entity_rows[self.links], relation_rows[self.relation_links])


FACT_PROPERTIES = dict.fromkeys(["subject", "relation", "object", "edge"], "int64") | {
    "attribute": "str",
    "value": "str",
}
OVERLAPS = dict.fromkeys(["left", "right", "shared"], "int64") | dict.fromkeys(
    ["jaccard", "implies", "equivalence"], "float64"
)
VALUE_TYPES = dict.fromkeys(["graph", "of", "attribute", "type"], "str")


def empty_table(columns: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns)).astype(columns)


@dataclass(frozen=True)
class Details:
    """What a merged graph needs of the sources, and no method sees.

    A source may have several edges with the same subject, relation and object. They are one fact, and `edge` numbers
    them from 0 in `fact_properties`. `value_types` has a row for each attribute that is not text, whose `of` is
    "entity" or "fact".
    """

    fact_properties: pd.DataFrame = field(default_factory=lambda: empty_table(FACT_PROPERTIES))
    value_types: pd.DataFrame = field(default_factory=lambda: empty_table(VALUE_TYPES))


@dataclass(frozen=True)
class Dataset:
    """Graphs as ingested. Every table and array is sorted and free of repeats, so equal data is equal here."""

    entities: pd.DataFrame  # graph, id, name
    relations: pd.DataFrame  # graph, id, name
    facts: Rows
    attributes: pd.DataFrame  # entity, attribute, value
    links: Rows
    relation_links: Rows
    held_out: HeldOut = field(default_factory=HeldOut)
    benchmark: bool = False  # its relations' names give their links away, so methods do not see them
    origins: dict[str, Origin] = field(default_factory=dict)  # of the graphs that were read from a user's own nodes
    order: tuple[str, ...] = ()  # of the graphs, as the user gave them
    details: Details = field(default_factory=Details)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(bytes([self.benchmark]))
        for table in (self.entities, self.relations, self.attributes):
            for column in table:
                cells = table[column].astype(str).tolist()
                digest.update(np.array([len(cells), *map(len, cells)], "<i8").tobytes() + "".join(cells).encode())
        for rows in (self.facts, self.links, self.relation_links, *vars(self.held_out).values()):
            digest.update(len(rows).to_bytes(8) + rows.astype("<i8").tobytes())
        for graph, origin in sorted(self.origins.items()):
            digest.update(f"{graph}\n{origin.model_dump_json()}".encode())
        return digest.hexdigest()


@dataclass(frozen=True)
class TrainingGraph:
    """All that a method may see. `key` names the node in Neo4j, and `canon` its class under the known links.

    Accepted links count as known. Where there are any, the columns `ingested` have the entities' classes without them,
    and the facts that relations share without them, if any.
    """

    source: Source
    entities: pd.DataFrame  # key, graph, id, name, canon
    relations: pd.DataFrame  # key, graph, id, name, canon
    facts: Rows
    attributes: pd.DataFrame  # entity, attribute, value
    overlaps: pd.DataFrame = field(default_factory=lambda: empty_table(OVERLAPS))
    # left, right, shared, jaccard, implies, equivalence; each pair in both directions
    rejected: Rows = field(default_factory=lambda: no_rows(2))  # pairs of entities, the lower row first

    def nameless(self) -> "TrainingGraph":
        entities, relations = self.entities.assign(name=""), self.relations.assign(name="")
        values = self.attributes[~self.attributes["attribute"].isin(NAMES)]
        return replace(self, entities=entities, relations=relations, attributes=values)

    def named_as(self, given: "TrainingGraph") -> tuple[pd.DataFrame, pd.DataFrame]:
        """The entities and the relations, with the names that they have in `given`."""
        entities, relations = (
            table.assign(name=named["name"].take(rows_by_id(named, table)).to_numpy())
            for table, named in ((self.entities, given.entities), (self.relations, given.relations))
        )
        return entities, relations
