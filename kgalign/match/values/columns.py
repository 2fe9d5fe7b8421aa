"""The values of one field, and what they show about it."""

from collections.abc import Callable
from functools import cached_property, partial, wraps

import numpy as np

from kgalign.data.arrays import Mask, Reals, distinct_pairs, even_sample
from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import TYPE
from kgalign.match.census import Figure
from kgalign.match.values.descriptions import Descriptions
from kgalign.match.values.own_values import Field
from kgalign.text.words import split_words

SAMPLE_SIZE = 200
MIN_USUAL_SHARE = 0.8  # What this share of a field's values do, the field does.
ASSUMED_DOUBLES = 2.5  # Good and Turing's estimate counts this many more values that occur twice.


def _of_whole_field(measure: Callable[["Column"], Figure]) -> "cached_property[Figure]":
    """Make a method a cached property, whose value an excerpt takes from the census."""

    @wraps(measure)
    def from_census(column: "Column") -> Figure:
        return column.census.figure(f"{measure.__name__} of {column.field.key}", partial(measure, column))

    return cached_property(from_census)


class Column:
    """The values that the entities have in one field. Any `clusters` of duplicates use each value only once."""

    def __init__(self, descriptions: Descriptions, field: Field, clusters: Rows | None = None) -> None:
        self._descriptions = descriptions
        self.census = descriptions.entities.census
        self.field = field
        self.caption = descriptions.caption(field)
        self.kind = descriptions.kind(field)
        self.entities, self.values = descriptions.column(field)
        """Each row is one value of one entity, in the order of the entities."""
        self.counts = np.bincount(self.entities, minlength=len(descriptions.entities))
        """Each entity's number of values."""
        self.holders = np.flatnonzero(self.counts)
        self._clusters = clusters
        self._used = self.values
        if clusters is not None:
            _, self._used = distinct_pairs(clusters[self.entities], self.values)
        uses = np.bincount(self._used, minlength=len(descriptions.values.texts)).astype(np.float32)
        self.uses: Reals = self.census.counts(field.key, descriptions.values.digests, uses)
        """The number of entities that have each of the distinct values of all fields."""

    def probabilities(self, values: Rows) -> Reals:
        """Return the probability of each value. For a value that occurs once, that is Good and Turing's estimate."""
        uses = self.uses[values].astype(float)
        return np.where(uses == 1, self._single_use, uses) / max(self._user_count, 1)

    @_of_whole_field
    def _single_use(self) -> float:
        return float(min(2 * ((self.uses == 2).sum() + ASSUMED_DOUBLES) / max((self.uses == 1).sum(), 1), 1))

    @_of_whole_field
    def _user_count(self) -> int:
        return len(self.holders if self._clusters is None else np.unique(self._clusters[self.holders]))

    @_of_whole_field
    def holder_count(self) -> int:
        return len(self.holders)

    @_of_whole_field
    def distinct_count(self) -> int:
        return int(np.count_nonzero(self.uses))

    @_of_whole_field
    def distinct_share(self) -> float:
        """The number of distinct values for each use of one. It is 1 where the field identifies its entities."""
        return self.distinct_count / max(len(self._used), 1)

    @property
    def _sample(self) -> Rows:
        return even_sample(len(self.values), SAMPLE_SIZE)

    def as_written(self, values: Rows) -> np.ndarray:
        """Return some of the values as the source writes them."""
        return self._descriptions.as_written(self.field, values)

    @_of_whole_field
    def mean_words(self) -> float:
        return _mean(np.diff(self._descriptions.values.word_lists.matrix.indptr)[self.values])

    @_of_whole_field
    def mean_characters(self) -> float:
        return _mean(np.array([len(text) for text in self._descriptions.values.texts[self.values[self._sample]]]))

    @_of_whole_field
    def is_numeric(self) -> bool:
        return (
            _mean(np.array([text.isdigit() for text in self._descriptions.values.texts[self.values[self._sample]]]))
            >= MIN_USUAL_SHARE
        )

    @_of_whole_field
    def share_with_numbers(self) -> float:
        return _mean(self.have_numbers(self.values[self._sample]))

    def has_usual_form(self, values: Rows) -> Mask:
        """Return whether each value has a digit, or the field's other values often have none either."""
        return self.have_numbers(values) | (self.share_with_numbers < MIN_USUAL_SHARE)

    def have_numbers(self, values: Rows) -> Mask:
        lists = self._descriptions.values.word_lists
        return np.asarray(lists.matrix[values] @ ~lists.is_alphabetic > 0)

    @_of_whole_field
    def share_of_nameless(self) -> float:
        return _mean(self._descriptions.entities.is_nameless[self.holders])

    @_of_whole_field
    def is_redundant(self) -> bool:
        """Whether the field repeats a part of its entities' names, as a surname does, or else their types."""
        if self.field.is_own_name or self.field.path or not len(self.values):
            return False
        graph = self._descriptions.entities.graph
        entities = self.entities[self._sample]
        cells = self.as_written(self.values[self._sample])
        attributes = graph.attributes[graph.attributes["entity"].isin(entities)]
        types = set(attributes[attributes["attribute"] == TYPE][["entity", "value"]].itertuples(index=False))
        repeats = [
            _is_part_of(cell, name) or (entity, cell) in types
            for entity, cell, name in zip(entities, cells, graph.entities["name"].take(entities), strict=True)
        ]
        return sum(repeats) >= MIN_USUAL_SHARE * len(repeats)


def _is_part_of(text: str, name: str) -> bool:
    words = split_words(text)
    return bool(words) and set(words) <= set(split_words(name))


def _mean(numbers: np.ndarray) -> float:
    return float(numbers.sum() / max(len(numbers), 1))
