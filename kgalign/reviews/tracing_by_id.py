"""What an update does to review decisions. It names entities by id, so no decision gets another id.

A rejection holds for whatever has its ids. An acceptance holds only while each id has the entity that was accepted.
"""

import re
from functools import cached_property, partial
from typing import Protocol

import pandas as pd

from kgalign.data.changes import Changes
from kgalign.data.node_index import Key, keys_of
from kgalign.reviews.corrections import Edit, Version, has_words
from kgalign.reviews.ends import SIDES, End, ends_of, with_ends
from kgalign.reviews.excerpts import Excerpt
from kgalign.reviews.traits import NAME_FIELD, TYPE_FIELD, Traits, field_of

_DATE = re.compile(r"(1[5-9]|20)\d\d(-?\d\d-?\d\d)?|\d\d?[./-]\d\d?[./-](1[5-9]|20)\d\d")


class Stored(Protocol):
    """The dataset before the update."""

    def excerpt(self, keys: set[Key], with_facts: set[Key]) -> Excerpt:
        """Return those of these entities that exist, with their values, and the facts of some."""

    def names_of_holders(self, key: Key, values: list[tuple[str, str]]) -> list[str]:
        """Return the names of the other entities of this one's graph that have all these attributes and values."""


def is_touched(decisions: pd.DataFrame, changes: Changes) -> pd.Series:
    """Return whether each decision names an entity that is added, changed or deleted."""
    named = set(keys_of(changes.entities)) | set(keys_of(changes.deleted))
    ends = zip(*(keys_of(decisions[columns[:2]].set_axis(["graph", "id"], axis=1)) for columns in SIDES), strict=True)
    return pd.Series([not named.isdisjoint(pair) for pair in ends], decisions.index, bool)


def traced_by_id(decisions: pd.DataFrame, changes: Changes, stored: Stored) -> pd.DataFrame:
    """Return the decisions with the columns of `End`, for both of their entities, as they are after the update."""
    decided = {(end.graph, end.id) for end, _ in ends_of(decisions)}
    return with_ends(decisions, _Tracer(decided, changes, stored).trace)


class _Tracer:
    """Follows the `decided` entities through the changes, and reads the dataset only when it must."""

    def __init__(self, decided: set[Key], changes: Changes, stored: Stored) -> None:
        self._changes = changes
        self._stored = stored
        self._new_names = dict(zip(keys_of(changes.entities), changes.entities["name"], strict=True))
        self._deleted = set(keys_of(changes.deleted))
        self._decided = decided & (self._deleted | set(self._new_names))

    def trace(self, end: End, is_rejection: bool) -> End:
        key = (end.graph, end.id)
        called = f"{end.graph}:{end.id}"
        if key in self._new_names:
            # A rejection that a replace has parted from its id does not pass to the other entity that has the id.
            holds_by_id = is_rejection and (not end.lost or key not in self._old.names)
            if holds_by_id or self._is_same(end):
                return End(*key, self._new_names[key], "", ())
            return self._lost(end, f"{called} now has other values or facts, and may be another entity")
        return self._lost(end, f"{called} was deleted") if key in self._deleted else end

    @cached_property
    def _old(self) -> Excerpt:
        facts = self._changes.added_facts
        subjects, objects = (keys_of(facts.rename(columns={end: "id"})) for end in ("subject", "object"))
        pairs = zip(subjects, objects, strict=True)
        neighbours = {key for pair in pairs if not self._decided.isdisjoint(pair) for key in pair}
        return self._stored.excerpt(self._deleted | set(self._new_names) | neighbours, self._decided)

    @cached_property
    def _new(self) -> Excerpt:
        return self._old.changed(self._changes)

    def _is_present(self, end: End) -> bool:
        """Return whether the decision's entity has its id until this update."""
        return not end.lost and self._old.names.get((end.graph, end.id)) == end.name

    def _last_traits(self, end: End) -> Traits:
        return self._old.traits[end.graph, end.id] if self._is_present(end) else frozenset(end.traits)

    def _lost(self, end: End, cause: str) -> End:
        return end._replace(lost=cause, traits=tuple(sorted(self._last_traits(end))))

    def _is_same(self, end: End) -> bool:
        """Return whether the end's id has the entity that was decided on, after the update."""
        key = (end.graph, end.id)
        edit = self._edit(end)
        if not self._is_present(end):
            # Nothing suggests that a reused id is a correction, so only the same name will do.
            had_more = any(field_of(trait) not in (NAME_FIELD, TYPE_FIELD) for trait in edit.before.traits)
            has_same_name = edit.keeps_name or edit.before.name == edit.after.name
            if not has_same_name or (had_more and len(edit.kept_fields) <= len(edit.changed_fields)):
                return False
        elif self._has_changed_places(key):
            return False
        elif edit.keeps_name:
            return not self._is_namesake(key, edit)
        elif not end.name and not edit.changed_fields and (edit.kept or _says_nothing(edit.after)):
            return True
        return edit.is_correction(partial(self._count_others, key))

    def _edit(self, end: End) -> Edit:
        """Compare the two versions by their values. Facts outlast a change of the entity, so they come second."""
        key = (end.graph, end.id)
        before = Version(end.name, self._last_traits(end))
        by_values = Edit(before, Version(self._new_names[key], frozenset(self._new.values[key])))
        if by_values.kept or by_values.changed_fields:
            return by_values
        return Edit(before, Version(self._new_names[key], self._new.traits[key]))

    def _is_namesake(self, key: Key, edit: Edit) -> bool:
        """Return whether a date has changed along with most other values. Moving house changes no date of birth."""
        dated = {field_of(trait) for trait, (_, value) in self._new.values[key].items() if _DATE.fullmatch(value)}
        changes_dates = bool(dated & edit.changed_fields) and not dated & edit.kept_fields
        return changes_dates and len(edit.changed_fields) > len(edit.kept_fields) + 1

    def _has_changed_places(self, key: Key) -> bool:
        """Return whether the entity has come to another id, or another entity to its id, as row numbers do."""
        before, after = self._old.record(key), self._new.record(key)
        return before != after and (before in self._arrivals or after in self._departures)

    @cached_property
    def _arrivals(self) -> set[object]:
        return _records(self._new, set(self._new_names))

    @cached_property
    def _departures(self) -> set[object]:
        return _records(self._old, self._deleted | set(self._new_names))

    def _count_others(self, key: Key, traits: Traits, words: frozenset[str]) -> int:
        values = [value for trait, value in self._new.values[key].items() if trait in traits]
        if not values:
            # One fact alone, such as a town, is taken to be shared with others.
            return int(len(traits) + bool(words) < 2)
        return sum(has_words(name, words) for name in self._stored.names_of_holders(key, values))


def _says_nothing(version: Version) -> bool:
    return not version.name and all(field_of(trait) == TYPE_FIELD for trait in version.traits)


def _records(excerpt: Excerpt, keys: set[Key]) -> set[object]:
    """Return the records of those of these entities that exist and have any values."""
    return {excerpt.record(key) for key in keys if excerpt.values[key]}
