"""Finding the entities of review decisions again in a dataset's new data, where ids may be mere row numbers.

An old and a new entity are the same thing if each is the other's nearest by their traits, and they have enough in
common. Less is enough under the same id than under another. An entity that is not found is lost: its decision keeps
the traits that it last had, and each later replace looks for it again.
"""

import math
from collections import Counter

import pandas as pd

from kgalign.reviews.ends import End, ends_of, with_ends
from kgalign.reviews.graph_versions import GraphVersion, GraphVersions, closest
from kgalign.reviews.renaming import Renaming
from kgalign.reviews.traits import NAME_FIELD, Contents, Traits, field_of, rests_on_id, traits_of

MIN_KEPT_TO_LOST = 2  # An entity is plainly the same if what it kept weighs more than this many times what it lost.


def traced(decisions: pd.DataFrame, old: Contents, new: Contents) -> pd.DataFrame:
    """Return the decisions with the columns of `End`, for both of their entities, as they are in the new data."""
    ends = sorted({end for end, _ in ends_of(decisions)})
    old_traits, new_traits = traits_of(old), traits_of(new)
    tracers = {}
    for graph in {end.graph for end in ends}:
        lost = [end for end in ends if end.graph == graph and end.lost and end.traits]
        before = GraphVersion(graph, old.entities, old_traits, lost)
        after = GraphVersion(graph, new.entities, new_traits, [])
        tracers[graph] = _Tracer(GraphVersions(before, after))
    return with_ends(decisions, lambda end, is_rejection: tracers[end.graph].trace(end, is_rejection))


class _Tracer:
    """Finds entities of a graph's old version in its new one."""

    def __init__(self, versions: GraphVersions) -> None:
        self.old, self.new = versions.old, versions.new
        self._compared = versions.compared
        self._nearest = versions.nearest
        self._renaming = Renaming(versions)

    def trace(self, end: End, is_rejection: bool) -> End:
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
        if (renamed := self._renaming.corrected(row, end)) is not None:
            return self._found(end, renamed)
        if is_rejection and same_id is not None and self._renaming.is_only_heir(row, end):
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
        matches = closest(unclaimed)[1]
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
