"""The values that describe each entity: its own, and those that it reaches by way of entities with no name."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.arrays import (
    Mask,
    Reals,
    Sparse,
    group_ranks,
    group_sums,
    pair_codes,
    sorted_join,
    sparse_matrix,
    unit_rows,
)
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import NAMES, TYPE, captions, ending
from kgalign.match.entities import Entities
from kgalign.match.values.similarity import DistinctValues
from kgalign.match.values.walks import walks_from
from kgalign.store.state import State
from kgalign.text.literals import ColumnFormat, read_values
from kgalign.text.ngrams import Vocabulary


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


class ValueModel(State):
    formats: list[tuple[Field, ColumnFormat]]
    vocabulary: Vocabulary


class Entries(NamedTuple):
    """Each row says that an entity is described by a value in a field, with a weight."""

    entity: Rows
    field: Rows
    value: Rows
    weight: Reals

    def where(self, kept: Mask | Rows) -> "Entries":
        return Entries(self.entity[kept], self.field[kept], self.value[kept], self.weight[kept])


class Descriptions:
    """The values are read as a `saved` model says, or else as they themselves suggest."""

    def __init__(self, entities: Entities, saved: ValueModel | None) -> None:
        self.entities = entities
        self._parameters = entities.parameters.values
        table, self.fields = _own_values(entities)
        saved_formats = dict(saved.formats) if saved else {}
        known = {number: saved_formats[field] for number, field in enumerate(self.fields) if field in saved_formats}
        literals, formats = read_values(table, known)
        literals = literals.sort_values(["entity", "field", "text"])

        self.values = DistinctValues(literals, len(entities), self._parameters, saved.vocabulary if saved else None)
        self.model = saved or ValueModel(
            formats=[(self.fields[number], found) for number, found in formats.items()],
            vocabulary=self.values.vocabulary,
        )
        self._spellings = literals["value"].groupby([literals["field"].to_numpy(), self.values.numbering]).first()

        own = Entries(
            literals["entity"].to_numpy(), literals["field"].to_numpy(), self.values.numbering, np.ones(len(literals))
        )
        parts = [own.where(~entities.is_blank[own.entity]), *self._reach(own)]
        entries = self._heaviest(Entries(*map(np.concatenate, zip(*parts, strict=True))), self._parameters.max_values)
        self.entries = entries.where(np.argsort(entries.entity, kind="stable"))
        """These are sorted by entity, and number the `fields` and the `values`."""
        self._field_numbers = {field: number for number, field in enumerate(self.fields)}
        self._by_field = np.argsort(self.entries.field, kind="stable")
        self._field_starts = np.r_[0, np.cumsum(np.bincount(self.entries.field, minlength=len(self.fields)))]

    def column(self, field: Field) -> tuple[Rows, Rows]:
        """Return the entities, in order, and the values that they have in a field."""
        number = self._field_numbers.get(field)
        span = slice(0) if number is None else slice(*self._field_starts[number : number + 2])
        rows = self._by_field[span]
        return self.entries.entity[rows], self.entries.value[rows]

    def as_written(self, field: Field, values: Rows) -> tuple[str, np.ndarray]:
        """Return a field's caption, and some of its values as the source writes them."""
        entities = self.entities
        relation_captions = dict(zip(entities.relation_ids, captions(entities.graph.relations), strict=True))
        graph = entities.graph_names[field.graph]
        steps = ["^" * is_backward + relation_captions[graph, relation] for relation, is_backward in field.path]
        attribute = ending(pd.Series([field.attribute or "name"]))[0]
        spellings = self._spellings[self._field_numbers[field._replace(path=())]]
        return " / ".join([*steps, attribute]), spellings[values].to_numpy()

    def vectors(self) -> tuple[Sparse, Reals, Reals]:
        """Return a unit row of each entity's tokens, the weight of its values, and the share of that from its name.

        One rare value of an entity's own has the weight 1.
        """
        size = len(self.entities)
        entity, field, value, weight = self.entries
        is_reached = np.array([bool(own.path) for own in self.fields])[field]
        is_name = np.array([own.is_own_name for own in self.fields])[field]
        weight = weight * self.values.rarity[value]
        reached_norm = np.sqrt(group_sums(entity, weight**2 * is_reached, size))
        limit = self._parameters.max_reached_norm
        weight = np.where(is_reached, weight * limit / np.maximum(reached_norm, limit)[entity], weight)

        tokens = sparse_matrix(entity, value, weight, (size, len(self.values.texts))) @ self.values.vectors
        tokens.sort_indices()
        total = group_sums(entity, weight**2, size)
        return unit_rows(tokens), total, group_sums(entity, weight**2 * is_name, size) / np.maximum(total, 1e-9)

    def _heaviest(self, entries: Entries, count: int) -> Entries:
        """Return each entity's `count` rarest and nearest values, with only a few from any one field."""
        weight = entries.weight * self.values.rarity[entries.value]
        cells, _ = pd.factorize(pair_codes(entries.entity, entries.field))
        kept = np.flatnonzero(group_ranks(cells, weight) < self._parameters.max_field_values)
        return entries.where(kept[group_ranks(entries.entity[kept], weight[kept]) < count])

    def _reach(self, own: Entries) -> Iterator[Entries]:
        """Yield the values at each distance, and add their fields to `fields`."""
        entities = self.entities
        own_count = len(self.fields)
        is_name = np.array([field.is_own_name for field in self.fields])
        is_named = ~entities.is_nameless & ~entities.is_blank
        offered = self._heaviest(own, self._parameters.max_reached_values)
        for walks in walks_from(np.flatnonzero(~entities.is_blank), entities.adjacency, is_named, self._parameters):
            walk, row = sorted_join(walks.end, offered.entity)
            # The links between named entities already speak for the values that those have.
            kept = ~(is_named[walks.end[walk]] & is_named[walks.origin[walk]]) | is_name[offered.field[row]]
            walk, row = walk[kept], row[kept]
            codes, field = np.unique(walks.path[walk] * own_count + offered.field[row], return_inverse=True)
            field += len(self.fields)
            for roles, number in zip(walks.paths[codes // own_count].tolist(), codes % own_count, strict=True):
                path = tuple((entities.relation_ids[role // 2][1], role % 2 == 1) for role in roles)
                self.fields.append(self.fields[number]._replace(path=path))
            reached = Entries(walks.origin[walk], field, offered.value[row], walks.weight[walk])
            yield self._heaviest(reached, self._parameters.max_values)


def _own_values(entities: Entities) -> tuple[pd.DataFrame, list[Field]]:
    """Return a table of `entity`, `field` and `value` for all names and values, and the fields that it numbers."""
    attributes = entities.graph.attributes
    names = pd.DataFrame({"entity": np.arange(len(entities)), "value": entities.graph.entities["name"]})
    table = pd.concat([names[~entities.is_nameless], attributes[attributes["attribute"] != TYPE]], ignore_index=True)
    # Names get the number -1.
    numbers, attribute_names = pd.factorize(table["attribute"].mask(table["attribute"].isin(NAMES)), sort=True)
    graphs = range(len(entities.graph_names))
    fields = [Field(graph, attribute) for attribute in [None, *attribute_names] for graph in graphs]
    return table.assign(field=(numbers + 1) * len(graphs) + entities.graphs[table["entity"]]), fields
