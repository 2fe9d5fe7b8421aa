"""The types that carry graphs from files to a method.

An entity or relation is known by its row in its table. Facts are (n, 3) arrays of subject, relation and object rows,
and links are (n, 2) arrays of rows.
"""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kgalign.data.nodes import Origin
from kgalign.data.rules.cells import visible_attributes, visible_names
from kgalign.data.rules.headings import Headings
from kgalign.data.rules.rule import Rule
from kgalign.data.source import Source
from kgalign.data.vocabulary import NAMES

Rows = NDArray[np.int64]


def no_rows(width: int) -> Rows:
    return np.empty((0, width), np.int64)


NO_PAIRS = no_rows(2)
CLUSTER_COLUMNS = ("canon", "ingested", "unreviewed")  # A table of entities has the first, and after reviews others.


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


def rows_of_few(table: pd.DataFrame, wanted: pd.DataFrame) -> Rows:
    """Do what `rows_by_id` does, more quickly where the table is far longer than `wanted`."""
    possible = np.flatnonzero(table["id"].isin(wanted["id"]))
    return np.append(possible, -1)[rows_by_id(table.take(possible), wanted)]


@dataclass(frozen=True)
class HeldOut:
    """The facts and links that an ingest holds out. They measure a run, and no method sees them."""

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


# These give the columns of three tables, and their types.
FACT_PROPERTIES = {
    "subject": "int64",
    "relation": "int64",
    "object": "int64",
    "edge": "int64",
    "attribute": "str",
    "value": "str",
}
OVERLAPS = {
    "left": "int64",
    "right": "int64",
    "shared": "int64",
    "jaccard": "float64",
    "implies": "float64",
    "equivalence": "float64",
}
VALUE_TYPES = {"graph": "str", "of": "str", "attribute": "str", "type": "str"}


def empty_table(columns: dict[str, str]) -> pd.DataFrame:
    return _empty_table(tuple(columns.items())).copy(deep=False)


@cache
def _empty_table(columns: tuple[tuple[str, str], ...]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in columns})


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

    entities: pd.DataFrame
    """The columns `graph`, `id` and `name`."""
    relations: pd.DataFrame
    """The same columns for relations."""
    facts: Rows
    attributes: pd.DataFrame
    """The columns `entity`, `attribute` and `value`."""
    links: Rows
    relation_links: Rows
    held_out: HeldOut = field(default_factory=HeldOut)
    benchmark: bool = False
    """A benchmark's relations give their links away by their names, so methods do not see those."""
    origins: dict[str, Origin] = field(default_factory=dict)
    """For each graph that was read from a user's own nodes, how to find those again."""
    order: tuple[str, ...] = ()
    """The graphs' names, in the order in which the user gave them."""
    details: Details = field(default_factory=Details)
    headings: dict[str, Headings] = field(default_factory=dict)
    """For each graph, the columns that its ids, names and types came from."""

    def fingerprint(self) -> str:
        """Return a digest of all that a method or an evaluation may see. Stored datasets and runs hold it."""
        digest = hashlib.sha256(bytes([self.benchmark]))
        for table in (self.entities, self.relations, self.attributes):
            for column in table:
                cells = table[column].astype(str).tolist()
                digest.update(np.array([len(cells), *map(len, cells)], "<i8").tobytes())
                digest.update("".join(cells).encode())
        held_out = self.held_out
        answers = (held_out.validation_facts, held_out.test_facts, held_out.links, held_out.relation_links)
        for rows in (self.facts, self.links, self.relation_links, *answers):
            digest.update(len(rows).to_bytes(8))
            digest.update(rows.astype("<i8").tobytes())
        for graph, origin in sorted(self.origins.items()):
            digest.update(f"{graph}\n{origin.model_dump_json()}".encode())
        return digest.hexdigest()


class Heeded(NamedTuple):
    """How many acceptances and rejections a training read, and the moment of the latest in milliseconds."""

    decisions: int
    latest: int


@dataclass(frozen=True)
class TrainingGraph:
    """All that a method may see.

    Accepted links count as known. If there are any, the entities' column `ingested` has their clusters without those,
    and the overlaps' column `ingested` has the number of facts that two relations share without them.
    """

    source: Source
    entities: pd.DataFrame
    """The columns `graph`, `id`, `name` and `canon`, which labels the entity's cluster under the known links."""
    relations: pd.DataFrame
    """The same columns for relations."""
    facts: Rows
    attributes: pd.DataFrame
    """The columns `entity`, `attribute` and `value`."""
    overlaps: pd.DataFrame = field(default_factory=lambda: empty_table(OVERLAPS))
    """The columns OVERLAPS, with each pair of relations in both directions."""
    rejected: Rows = field(default_factory=lambda: no_rows(2))
    """The pairs of entities that must not be linked, each with its lower row first."""
    rules: tuple[Rule, ...] = ()
    """What the user has stated about columns."""
    headings: dict[str, Headings] = field(default_factory=dict)
    """For each graph, the columns that its ids, names and types came from."""
    earlier_duplicates: Rows = field(default_factory=lambda: no_rows(2))
    """The sure links inside graphs of an earlier run on this data. The search starts there, and decides each anew."""
    rejected_relations: Rows = field(default_factory=lambda: no_rows(2))
    """The pairs of relations that must not be linked, each with its lower row first."""
    accepted_facts: Rows = field(default_factory=lambda: no_rows(3))
    """Those of the facts that only a reviewer states. A run does not keep them, as they may be taken back."""
    heeded: Heeded | None = None

    def without_ignored(self) -> "TrainingGraph":
        """Return the graph without the names and values that its rules ignore."""
        return replace(
            self,
            entities=self.entities.assign(name=visible_names(self.rules, self.entities)),
            attributes=visible_attributes(self.rules, self.entities, self.attributes),
        )

    def nameless(self) -> "TrainingGraph":
        """Return the graph without any name of an entity or a relation."""
        return replace(
            self,
            entities=self.entities.assign(name=""),
            relations=self.relations.assign(name=""),
            attributes=self.attributes[~self.attributes["attribute"].isin(NAMES)],
        )

    def named_as(self, given: "TrainingGraph") -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return this graph's entities and its relations, with the names that they have in `given`."""
        return _with_names(self.entities, given.entities), _with_names(self.relations, given.relations)


def _with_names(table: pd.DataFrame, named: pd.DataFrame) -> pd.DataFrame:
    return table.assign(name=named["name"].take(rows_by_id(named, table)).to_numpy())
