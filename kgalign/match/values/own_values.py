"""Each entity's own names and values, read by the format of their field."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import NAMES, TYPE
from kgalign.match.entities import Entities
from kgalign.match.values.counters import confirmed_keys, serial_fields
from kgalign.match.values.labels import optional_labels, without_labels
from kgalign.match.values.placeholders import are_of_one_thing, are_placeholders
from kgalign.store.state import State
from kgalign.text.column_formats import ColumnFormat
from kgalign.text.literals import read_values
from kgalign.text.ngrams import digests
from kgalign.text.words import split_words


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


def read_own_values(entities: Entities, saved: Readings | None) -> tuple[pd.DataFrame, list[Field], Readings]:
    """Return the values that can be evidence, the fields that they number, and how those were read.

    The table has `entity`, `field`, `value`, the columns of Literal, and `words` with spaces between them.
    """
    table, fields = _as_written(entities)
    saved_formats = dict(saved.formats) if saved else {}
    known = {number: saved_formats[field] for number, field in enumerate(fields) if field in saved_formats}
    graphs = {number: field.graph for number, field in enumerate(fields)}
    labels = saved.labels if saved else optional_labels(table)
    literals, formats = read_values(table.assign(value=without_labels(table, labels)), known, graphs)
    kinds = literals["field"].map({number: found.kind for number, found in formats.items()})
    literals = literals.assign(words=_words(literals, kinds == "text"), value=table["value"][literals.index])

    readings = saved
    if readings is None:
        parameters = entities.parameters.values
        stated = {Field(*column) for pair in entities.stated_correspondences for column in pair}
        serial = serial_fields(literals[kinds != "date"], parameters)
        keys = confirmed_keys(literals, serial, entities.graphs, parameters)
        readings = Readings(
            formats=[(fields[number], found) for number, found in formats.items()],
            labels=labels,
            counters=[fields[number] for number in serial if number not in keys and fields[number] not in stated],
            serial_keys=[fields[number] for number in sorted(keys)],
        )

    def digests_of(rows: Rows) -> np.ndarray:
        cells = zip(literals["field"].to_numpy()[rows], literals["words"].to_numpy(object)[rows], strict=True)
        return digests([f"{fields[number].key} {words}" for number, words in cells])

    is_placeholder = entities.census.marks(
        "placeholders", len(literals), digests_of, partial(_placeholders, literals, entities)
    )
    is_counted = literals["field"].isin([number for number, field in enumerate(fields) if field in readings.counters])
    # A frequent text may be a prolific author, and counts by its frequency.
    literals = literals[~is_counted & ~(is_placeholder & (kinds != "text"))]
    return literals.sort_values(["entity", "field", "text"]), fields, readings


def _placeholders(literals: pd.DataFrame, entities: Entities) -> Mask:
    values, _ = pd.factorize(literals["words"])
    is_placeholder = are_placeholders(values, literals["field"].to_numpy(), entities.parameters.values)
    frequent = literals[is_placeholder]
    uses = frequent["entity"].to_numpy(), frequent["field"].to_numpy(), values[is_placeholder]
    is_placeholder[is_placeholder] = ~are_of_one_thing(*uses)
    return is_placeholder


def _as_written(entities: Entities) -> tuple[pd.DataFrame, list[Field]]:
    """Return a table of `entity`, `field` and `value` for all names and values, and the fields that it numbers."""
    attributes = entities.graph.attributes
    names = pd.DataFrame({"entity": np.arange(len(entities)), "value": entities.graph.entities["name"]})
    table = pd.concat([names[~entities.is_nameless], attributes[attributes["attribute"] != TYPE]], ignore_index=True)
    # Names get the number -1.
    numbers, attribute_names = pd.factorize(table["attribute"].mask(table["attribute"].isin(NAMES)), sort=True)
    graphs = range(len(entities.graph_names))
    fields = [Field(graph, attribute) for attribute in [None, *attribute_names] for graph in graphs]
    return table.assign(field=(numbers + 1) * len(graphs) + entities.graphs[table["entity"]]), fields


def _words(literals: pd.DataFrame, is_in_text_field: pd.Series) -> pd.Series:
    """Return the words of each value, with spaces between them. Anything but free text is one word."""
    words = literals["text"].str.replace(" ", "")
    is_text = is_in_text_field & literals["number"].isna() & literals["day"].isna()
    rows, cells = pd.factorize(literals["value"][is_text])
    split = np.array([" ".join(split_words(cell)) for cell in cells], np.object_)[rows]
    words[is_text] = np.where(split == "", words[is_text], split)
    return words
