"""Each entity's own names and values, read by the format of their field."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask, Reals
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import NAMES, TYPE
from kgalign.match.entities import Entities
from kgalign.match.values.counters import confirmed_keys, serial_fields
from kgalign.match.values.labels import optional_labels, without_labels
from kgalign.match.values.placeholders import are_of_one_thing, are_placeholders
from kgalign.store.state import State
from kgalign.text.column_formats import ColumnFormat
from kgalign.text.literals import Literal, read_cells
from kgalign.text.ngrams import digests
from kgalign.text.words import split_words

LITERAL_TYPES = (object, float, float, bool)


class Field(NamedTuple):
    """An attribute of one graph, with the path of relations that leads from an entity to it."""

    graph: int
    attribute: str | None
    """None stands for the names."""
    path: tuple[tuple[str, bool], ...] = ()
    """Each step is a relation's id, and whether it is taken from the object to the subject."""

    @property
    def is_own_name(self) -> bool:
        return self.attribute is None and not self.path

    @property
    def key(self) -> str:
        """What the census calls the field."""
        return f"field {tuple(self)!r}"


class Readings(State):
    """How the fields are read."""

    formats: list[tuple[Field, ColumnFormat]]
    labels: list[str]
    """The labels that are taken off codes."""
    counters: list[Field]
    """The fields that only number the rows, and are left out."""
    serial_keys: list[Field]
    """The fields whose numbers look like a counter's, and mean the same in two graphs."""


class OwnValues(NamedTuple):
    """Each row is one value of one entity. The last four columns are those of Literal."""

    entity: Rows
    field: Rows
    written: np.ndarray
    """The value as the source writes it."""
    words: np.ndarray
    """Its words, with spaces between them. Anything but free text is one word."""
    text: np.ndarray
    number: Reals
    day: Reals
    is_century_guessed: Mask

    def where(self, kept: Mask | Rows) -> "OwnValues":
        return OwnValues._make(column[kept] for column in self)

    def table(self) -> pd.DataFrame:
        texts = {name: pd.array(getattr(self, name), "str") for name in ("text", "words")}
        return pd.DataFrame({"entity": self.entity, "field": self.field} | texts)


class _Written(NamedTuple):
    """All names and values as the source writes them."""

    entity: Rows
    field: Rows
    value: np.ndarray
    fields: list[Field]

    def table(self) -> pd.DataFrame:
        """Return the columns `attribute` and `value`."""
        attributes = pd.array([field.attribute for field in self.fields], "str").take(self.field)
        return pd.DataFrame({"attribute": attributes, "value": pd.array(self.value, "str")})


def read_own_values(entities: Entities, saved: Readings | None) -> tuple[OwnValues, list[Field], Readings]:
    """Return the values that can be evidence, the fields that they number, and how those were read."""
    written = _as_written(entities)
    fields = written.fields
    labels = saved.labels if saved else optional_labels(written.table())
    values, formats = _read(written, labels, dict(saved.formats) if saved else {})
    kinds = np.array([formats[number].kind if number in formats else "" for number in range(len(fields))])
    readings = saved or _readings(entities, values.table(), fields, formats, labels)

    def digests_of(rows: Rows) -> np.ndarray:
        cells = zip(values.field[rows].tolist(), values.words[rows], strict=True)
        return digests([f"{fields[number].key} {words}" for number, words in cells])

    are_frequent = partial(_placeholders, values, entities)
    is_placeholder = entities.census.marks("placeholders", len(values.field), digests_of, are_frequent)
    is_counter = np.array([field in readings.counters for field in fields], bool)
    # A frequent text may be a prolific author, and counts by its frequency.
    values = values.where(~is_counter[values.field] & ~(is_placeholder & (kinds != "text")[values.field]))
    text_ranks, _ = pd.factorize(values.text, sort=True)
    return values.where(np.lexsort((text_ranks, values.field, values.entity))), fields, readings


def _as_written(entities: Entities) -> _Written:
    attributes = entities.graph.attributes
    numbers, headings = pd.factorize(attributes["attribute"], sort=True)
    headings = headings.tolist()
    own_headings = [heading for heading in headings if heading != TYPE and heading not in NAMES]
    places = {heading: place for place, heading in enumerate(own_headings, 1)} | dict.fromkeys(NAMES, 0) | {TYPE: -1}
    place_of_value = np.array([places[heading] for heading in headings], np.int64)[numbers]
    named, kept = np.flatnonzero(~entities.is_nameless), place_of_value >= 0

    owners = np.r_[named, attributes["entity"].to_numpy(np.int64)[kept]]
    values = np.r_[entities.graph.entities["name"].to_numpy(object)[named], attributes["value"].to_numpy(object)[kept]]
    graphs = range(entities.adjacency.graph_count)
    fields = [Field(graph, attribute) for attribute in [None, *own_headings] for graph in graphs]
    numbers = np.r_[np.zeros_like(named), place_of_value[kept]] * len(graphs) + entities.graphs[owners]
    return _Written(owners, numbers, values, fields)


def _read(
    written: _Written, labels: list[str], known: dict[Field, ColumnFormat]
) -> tuple[OwnValues, dict[int, ColumnFormat]]:
    """Read the values less their `labels`, and return them with the format of each field by its number."""
    fields = written.fields
    cells = without_labels(written.table(), labels).to_numpy(object) if labels else written.value
    formats = {number: known[field] for number, field in enumerate(fields) if field in known}
    read = read_cells(written.entity, written.field, cells, formats, dict(enumerate(field.graph for field in fields)))
    numbers = written.field[read.positions]
    is_text = np.zeros(len(read.cells), bool)
    is_text[read.numbers] = np.isin(numbers, [number for number, own in read.formats.items() if own.kind == "text"])

    words = np.array(list(map(_words, read.cells, read.literals, is_text.tolist())), object)
    parts = [np.array([own[part] for own in read.literals], dtype) for part, dtype in enumerate(LITERAL_TYPES)]
    of_cells = [column[read.numbers] for column in (words, *parts)]
    return OwnValues(written.entity[read.positions], numbers, written.value[read.positions], *of_cells), read.formats


def _words(cell: str, literal: Literal, is_in_text_field: bool) -> str:
    is_text = is_in_text_field and math.isnan(literal.number) and math.isnan(literal.day)
    return (" ".join(split_words(cell)) if is_text else "") or literal.text.replace(" ", "")


def _readings(
    entities: Entities, table: pd.DataFrame, fields: list[Field], formats: dict[int, ColumnFormat], labels: list[str]
) -> Readings:
    """Return how the fields are read, once it is known which of them only count the rows."""
    parameters = entities.parameters.values
    stated = {Field(*column) for pair in entities.stated_correspondences for column in pair}
    dated = [number for number, found in formats.items() if found.kind == "date"]
    serial = serial_fields(table[~table["field"].isin(dated)], parameters)
    keys = confirmed_keys(table, serial, entities.graphs, parameters)
    return Readings(
        formats=[(fields[number], found) for number, found in formats.items()],
        labels=labels,
        counters=[fields[number] for number in serial if number not in keys and fields[number] not in stated],
        serial_keys=[fields[number] for number in sorted(keys)],
    )


def _placeholders(values: OwnValues, entities: Entities) -> Mask:
    numbers, _ = pd.factorize(values.words)
    is_placeholder = are_placeholders(numbers, values.field, entities.parameters.values)
    uses = values.entity[is_placeholder], values.field[is_placeholder], numbers[is_placeholder]
    is_placeholder[is_placeholder] = ~are_of_one_thing(*uses)
    return is_placeholder
