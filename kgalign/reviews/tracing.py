"""Finding the entities of review decisions again in a dataset's new data, where ids may be mere row numbers.

An old and a new entity are the same thing if each is the other's nearest by their traits, and they have enough in
common. Less is enough under the same id than under another. An entity that is not found is lost: its decision keeps
the traits that it last had, and each later replace looks for it again.
"""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows
from kgalign.data.vocabulary import is_iri
from kgalign.reviews.traits import NAME_FIELD, VALUE_BITS, Contents, field_of, rests_on_id, traits_of

Traits = frozenset[int]
BLOCKING_TRAITS = 3  # Entities are compared if they share the name or one of this many rarest traits.
MAX_BLOCK = 200  # Of those traits, one that more entities have is used only if it is the rarest.
MIN_KEPT_TO_LOST = 2  # An entity is plainly the same if what it kept weighs more than this many times what it lost.


class End(NamedTuple):
    """One entity of a decision. `lost` says why the data has no such entity, and then `traits` are its last ones."""

    graph: str
    id: str
    name: str
    lost: str
    traits: tuple[int, ...]


def traced(decisions: pd.DataFrame, old: Contents, new: Contents) -> pd.DataFrame:
    """Return the decisions with the columns of `End`, for both of their entities, as they are in the new data."""
    sides = [[prefix + column for column in End._fields] for prefix in ("", "other_")]
    ends = [[End(*row) for row in decisions[columns].itertuples(index=False)] for columns in sides]
    distinct = sorted({*ends[0], *ends[1]})
    old_traits, new_traits = traits_of(old), traits_of(new)
    found: dict[End, End] = {}
    for graph in {end.graph for end in distinct}:
        own = [end for end in distinct if end.graph == graph]
        before = _Graph(graph, old.entities, old_traits, [end for end in own if end.lost and end.traits])
        tracer = _Tracer(before, _Graph(graph, new.entities, new_traits, []))
        found |= {end: tracer.trace(end) for end in own}
    result = decisions.copy()
    for columns, own in zip(sides, ends, strict=True):
        result[columns] = pd.DataFrame([found[end] for end in own], index=decisions.index, columns=columns)
    return result


class _Graph:
    """One version of one graph, indexed by entity and by trait. Lost entities have rows after the present ones."""

    def __init__(self, graph: str, entities: pd.DataFrame, traits: pd.DataFrame, lost: list[End]) -> None:
        members = np.flatnonzero(entities["graph"] == graph)
        self.ids: list[str] = entities["id"].take(members).tolist()
        self.names: list[str] = entities["name"].take(members).tolist()
        self.has_iri = is_iri(entities["id"].take(members)).to_numpy()
        self.name_counts = Counter(self.names)
        self.rows = {key: row for row, key in enumerate(self.ids)}
        self.lost_rows = {end: row for row, end in enumerate(lost, len(members))}
        own = traits[traits["entity"].isin(members)]
        of_lost = [(row, trait) for end, row in self.lost_rows.items() for trait in end.traits]
        present = np.column_stack([np.searchsorted(members, own["entity"]), own["trait"]])
        pairs = np.concatenate([present, np.array(of_lost, np.int64).reshape(-1, 2)])
        self._by_row = np.ascontiguousarray(pairs[pairs[:, 0].argsort()].T)
        self._by_trait = np.ascontiguousarray(pairs[pairs[:, 1].argsort(), ::-1].T)
        self.fields = set(np.unique(pairs[:, 1] >> VALUE_BITS).tolist())

    def traits(self, row: int) -> list[int]:
        return sorted(_looked_up(self._by_row, row).tolist())

    def holders(self, trait: int) -> Rows:
        return _looked_up(self._by_trait, trait)

    def candidates(self, traits: Traits) -> set[int]:
        """Return the rows that have the name among these traits or, if there is none, one of the rarest."""
        names = [trait for trait in traits if field_of(trait) == NAME_FIELD]
        holders = [rows for rows in map(self.holders, names or sorted(traits)) if len(rows)]
        holders.sort(key=len)
        blocks = holders[:1] + [rows for rows in holders[1:BLOCKING_TRAITS] if len(rows) <= MAX_BLOCK]
        return {row for rows in blocks for row in rows.tolist()}


def _looked_up(index: Rows, key: int) -> Rows:
    keys, values = index
    return np.asarray(values[keys.searchsorted(key) : keys.searchsorted(key, "right")])


class _Tracer:
    """Finds entities of a graph's old version in its new one."""

    def __init__(self, old: _Graph, new: _Graph) -> None:
        self.old, self.new = old, new
        self._shared_fields = old.fields & new.fields
        self._compared = cache(self._comparable_traits)
        self._nearest = cache(self._nearest_rows)

    def trace(self, end: End) -> End:
        row = self.old.lost_rows.get(end) if end.lost else self.old.rows.get(end.id)
        if row is None or (not end.lost and self.old.names[row] != end.name):
            return self._by_name_alone(end)
        matches, contested = self._matches(row, end.id)
        same_id = self.new.rows.get(end.id)
        has_evidence = not all(map(rests_on_id, self.old.traits(row)))
        if len(matches) == 1 and not contested and self._is_alike(row, matches[0], matches[0] == same_id):
            return self._found(end, matches[0])
        ambiguous = len(matches) > 1 or contested or not has_evidence
        if ambiguous and not end.lost and same_id is not None and self._keeps_its_place(row, same_id):
            return self._found(end, same_id)
        cause = self._cause(end, ambiguous and bool(matches))
        return end._replace(lost=cause, traits=tuple(self.old.traits(row)))

    def _found(self, end: End, row: int) -> End:
        return End(end.graph, self.new.ids[row], self.new.names[row], "", ())

    def _by_name_alone(self, end: End) -> End:
        """Find an entity that was gone before its traits were kept. Only its id with a unique name will do."""
        row = self.new.rows.get(end.id)
        unique = self.new.name_counts[end.name] == 1 and self.old.name_counts[end.name] <= 1
        if row is not None and end.name and unique and self.new.names[row] == end.name:
            return self._found(end, row)
        return end._replace(lost=self._cause(end, ambiguous=True))

    def _cause(self, end: End, ambiguous: bool) -> str:
        called = f"{end.graph}:{end.id}"
        if ambiguous:
            return f"nothing shows which entity of the new data is the former {called}"
        return f"{called} now has other values or facts, and may be another entity"

    def _comparable_traits(self, graph: _Graph, row: int) -> Traits:
        """Leave out the fields that only one version has, since a new column changes no entity."""
        traits = graph.traits(row)
        return frozenset(trait for trait in traits if field_of(trait) in self._shared_fields and not rests_on_id(trait))

    def _nearest_rows(self, graph: _Graph, traits: Traits) -> tuple[float, list[int]]:
        return _closest((len(traits ^ self._compared(graph, row)), row) for row in graph.candidates(traits))

    def _matches(self, row: int, key: str) -> tuple[list[int], bool]:
        """Return the nearest new rows that no other old entity is nearer to, and whether another is just as near."""
        traits = self._compared(self.old, row)
        candidates = {*self._nearest(self.new, traits)[1], self.new.rows.get(key, -1)} - {-1}
        if row < len(self.old.names) and self.old.names[row]:
            candidates = {other for other in candidates if self.new.names[other] == self.old.names[row]}
        unclaimed = []
        contested = set()
        for candidate in candidates:
            theirs = self._compared(self.new, candidate)
            distance = len(traits ^ theirs)
            min_distance, rivals = self._nearest(self.old, theirs)
            if traits & theirs and distance <= min_distance:
                unclaimed.append((distance, candidate))
                if distance == min_distance and rivals != [row]:
                    contested.add(candidate)
        matches = _closest(unclaimed)[1]
        return matches, not contested.isdisjoint(matches)

    def _is_alike(self, row: int, match: int, same_id: bool) -> bool:
        """Return whether two entities that are each other's nearest have enough in common to be one."""
        traits = self._compared(self.old, row)
        kept = traits & self._compared(self.new, match)
        names = {trait for trait in self.old.traits(row) if field_of(trait) == NAME_FIELD}
        if not names <= kept:
            return False
        weights = self._weights(traits)
        kept_weight, lost_weight = (math.fsum(weights[trait] for trait in part) for part in (kept, traits - kept))
        has_own_value = any(len(self.old.holders(trait)) == 1 for trait in kept - names)
        balanced = _at_least(kept_weight, lost_weight)
        plain = not _at_least(MIN_KEPT_TO_LOST * lost_weight, kept_weight)
        if same_id and names:
            return balanced or has_own_value
        if same_id:
            return plain or (balanced and has_own_value)
        if kept == names:
            had_more = any(trait not in names and not rests_on_id(trait) for trait in self.old.traits(row))
            return not had_more and self.new.name_counts[self.new.names[match]] == 1
        # Together, the values that it kept must be as rare as one that no other entity has.
        is_singled_out = _at_least(math.fsum(weights[trait] for trait in kept - names), self._weight(1))
        return kept == traits or (plain and is_singled_out)

    def _weights(self, traits: Traits) -> dict[int, float]:
        """Weigh each field by the inverse document frequency of its values. A name counts as unique."""
        sizes = Counter(map(field_of, traits))
        weights = {}
        for trait in traits:
            count = 1 if field_of(trait) == NAME_FIELD else len(self.old.holders(trait))
            weights[trait] = self._weight(count) / sizes[field_of(trait)]
        return weights

    def _weight(self, holders: int) -> float:
        return math.log((len(self.old.ids) + len(self.old.lost_rows) + 1) / holders)

    def _keeps_its_place(self, row: int, same_id: int) -> bool:
        """Return whether an entity that its traits do not single out is still the one under its id."""
        before, after = set(self.old.traits(row)), set(self.new.traits(same_id))
        by_id = set(filter(rests_on_id, before))
        traits = self._compared(self.old, row)
        if not before - by_id <= after or traits != self._compared(self.new, same_id):
            return False
        if by_id:
            return 2 * len(by_id & after) >= len(by_id)
        if self.old.has_iri[row] or not before:
            return True
        old_ids = {self.old.ids[twin] for twin in self._nearest(self.old, traits)[1] if twin < len(self.old.ids)}
        new_ids = {self.new.ids[twin] for twin in self._nearest(self.new, traits)[1]}
        was_copied = len(old_ids) == 1 and any(field_of(trait) != NAME_FIELD for trait in traits)
        return old_ids == new_ids or was_copied


def _at_least(weight: float, bound: float) -> bool:
    return weight >= bound or math.isclose(weight, bound)


def _closest(distances: Iterable[tuple[int, int]]) -> tuple[float, list[int]]:
    """Return the smallest distance among pairs of a distance and a row, and the rows that have it."""
    pairs = list(distances)
    min_distance = min((distance for distance, _ in pairs), default=math.inf)
    return min_distance, [row for distance, row in pairs if distance == min_distance]
