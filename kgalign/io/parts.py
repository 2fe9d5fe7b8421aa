"""What a reader gives: each graph's entities, facts and values as tables of ids, and the links between the graphs."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.nodes import Origin
from kgalign.data.results import Reading
from kgalign.data.rules.headings import Headings
from kgalign.data.table_shapes import TableShape
from kgalign.io.ids import check_ids

FACT_COLUMNS = ("subject", "relation", "object")
VALUE_COLUMNS = ("id", "attribute", "value")
PLAIN_SHAPES = (
    TableShape(name="attributes", kind="values", columns=VALUE_COLUMNS, key=VALUE_COLUMNS),
    TableShape(name="entities", columns=("id", "name"), key=("id",), name_columns=("name",)),
    TableShape(name="facts", kind="edges", columns=FACT_COLUMNS, key=("subject", "object"), relation_column="relation"),
)


class Part(NamedTuple):
    """One file's rows, indexed by line number."""

    path: Path
    rows: pd.DataFrame


@dataclass
class GraphParts:
    """The tables of one graph."""

    facts: Part
    """It has FACT_COLUMNS, and so have the two other folds."""
    validation_facts: Part | None = None
    test_facts: Part | None = None
    entities: Part | None = None
    """It has the columns `id` and `name`, and so has `relations`."""
    relations: Part | None = None
    attributes: Part | None = None
    """It has VALUE_COLUMNS."""
    lists_every_id: bool = False
    """Whether `entities` and `relations` are complete, so that a fact with another id is a mistake."""
    name_sources: dict[str, int] = field(default_factory=dict)
    """How many names came from each column or property."""
    fact_properties: Part | None = None
    """It has FACT_COLUMNS, `edge`, `attribute` and `value`."""
    stated_types: dict[tuple[str, str], str] = field(default_factory=dict)
    """The types that the source states, by "entity" or "fact" and the attribute."""
    readings: list[Reading] = field(default_factory=list)
    shapes: list[TableShape] = field(default_factory=list)

    def headings(self) -> Headings:
        """Return which columns the ids, names and types came from, and how each table was read."""
        if not self.readings:
            return Headings(tables=list(PLAIN_SHAPES), is_plain=True)
        notes = [note for reading in self.readings if reading.kind == "entities" for note in reading.notes]
        return Headings.from_ingest(notes, list(self.name_sources), self.shapes)

    def folds(self) -> list[Part]:
        return [part for part in (self.facts, self.validation_facts, self.test_facts) if part]

    def entity_ids(self) -> pd.Series:
        if self.lists_every_id and self.entities:
            return self.entities.rows["id"].drop_duplicates(ignore_index=True)
        return pd.Series(self.entity_names().index)

    def relation_ids(self) -> pd.Series:
        if self.lists_every_id and self.relations:
            return self.relations.rows["id"].drop_duplicates(ignore_index=True)
        return pd.Series(self.relation_names().index)

    def entity_names(self) -> pd.Series:
        """Return each entity's name, which may be empty, indexed and sorted by its id."""
        uses = [(fold, column) for fold in self.folds() for column in ("subject", "object")]
        if self.attributes:
            uses.append((self.attributes, "id"))
        return _names(self.entities, [] if self.lists_every_id else uses)

    def relation_names(self) -> pd.Series:
        """Return each relation's name, which may be empty, indexed and sorted by its id."""
        uses = [(fold, "relation") for fold in self.folds()]
        return _names(self.relations, [] if self.lists_every_id else uses)


@dataclass
class Parts:
    """All that a dataset's sources hold. The two columns of a part of links are named after their graphs."""

    graphs: dict[str, GraphParts]
    links: list[Part] = field(default_factory=list)
    relation_links: list[Part] = field(default_factory=list)
    benchmark: bool = False
    origins: dict[str, Origin] = field(default_factory=dict)
    skipped: int = 0
    """How many malformed lines were skipped."""
    links_left_out: Counter[str] = field(default_factory=Counter)
    """How many rows of links files are no known links, for each reason."""


def normalised_name(name: str) -> str:
    """Return the name in Unicode's composed form, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def normalised_names(names: pd.Series) -> pd.Series:
    return pd.Series(list(map(normalised_name, names.tolist())), names.index, "str")


def _names(listed: Part | None, uses: list[tuple[Part, str]]) -> pd.Series:
    """Return the name, perhaps empty, of each id that is listed or stands in one of the columns `uses`."""
    if listed:
        uses = [*uses, (listed, "id")]
    for part, column in uses:
        check_ids(part.path, part.rows[column], column)
    ids = pd.Index(pd.concat([part.rows[column] for part, column in uses]).unique()).sort_values()
    if not listed:
        return pd.Series("", ids, "str")
    named = listed.rows.assign(name=normalised_names(listed.rows["name"]))
    named = named[named["name"] != ""].drop_duplicates()
    is_repeated = named["id"].duplicated()
    if is_repeated.any():
        line = is_repeated.idxmax()
        key = named["id"][line]
        first_line = (named["id"] == key).idxmax()
        raise InputError(listed.path, line, f"the id {key!r} has another name on line {first_line}")
    return named.set_index("id")["name"].reindex(ids, fill_value="")
