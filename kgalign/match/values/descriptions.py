"""The values that describe each entity: its own, and those that it reaches by way of entities with no name."""

from collections.abc import Iterator
from functools import cached_property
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
from kgalign.data.vocabulary import captions, ending_of
from kgalign.match.entities import Entities
from kgalign.match.values.own_values import Field, Readings, read_own_values
from kgalign.match.values.similarity import DistinctValues
from kgalign.match.values.walks import walks_from
from kgalign.store.state import State
from kgalign.text.column_formats import ColumnFormat, Kind
from kgalign.text.ngrams import Vocabulary


class ValueModel(State):
    readings: Readings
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
        literals, self.fields, self.readings = read_own_values(entities, saved.readings if saved else None)
        self._formats = dict(self.readings.formats)
        vocabulary = saved.vocabulary if saved else None
        self.values = DistinctValues(literals, len(entities), self._parameters, entities.census, vocabulary)
        self.model = saved or ValueModel(readings=self.readings, vocabulary=self.values.vocabulary)
        cells = pair_codes(literals.field, self.values.numbering)
        self._written_cells, first = np.unique(cells, return_index=True)
        self._written = literals.written[first]

        own = Entries(literals.entity, literals.field, self.values.numbering, np.ones(len(cells)))
        parts = [own.where(~entities.is_blank[own.entity]), *(self._reach(own) if len(entities.graph.facts) else ())]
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

    @cached_property
    def own_words(self) -> pd.DataFrame:
        """The words of the entities' own names and values in order, as `entity`, `word` and their field's `kind`."""
        own = self.entries.where(np.array([not field.path for field in self.fields])[self.entries.field])
        kinds = pd.Categorical(["name" if field.is_own_name else self.kind(field) for field in self.fields])
        position, words = self.values.word_lists.listed(own.value)
        return pd.DataFrame({"entity": own.entity[position], "word": words, "kind": kinds[own.field[position]]})

    def kind(self, field: Field) -> Kind:
        return self._formats.get(field._replace(path=()), ColumnFormat()).kind

    def as_written(self, field: Field, values: Rows) -> np.ndarray:
        """Return some of a field's values as the source writes them."""
        cells = pair_codes(np.full(len(values), self._field_numbers[field._replace(path=())]), values)
        return np.asarray(self._written[self._written_cells.searchsorted(cells)])

    def caption(self, field: Field) -> str:
        """Return what explanations call a field, with the path that leads to it."""
        steps = [
            ("^" if is_backward else "") + self._relation_captions[self.entities.graph_names[field.graph], relation]
            for relation, is_backward in field.path
        ]
        return " / ".join([*steps, ending_of(field.attribute or "name")])

    @cached_property
    def _relation_captions(self) -> dict[tuple[str, str], str]:
        return dict(zip(self.entities.relation_ids, captions(self.entities.graph.relations), strict=True))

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
