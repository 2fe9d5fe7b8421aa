"""Finding an entity in a graph's new version where its name does not lead to it."""

from functools import partial, reduce

import numpy as np

from kgalign.reviews.corrections import Edit, Version, has_words
from kgalign.reviews.ends import End
from kgalign.reviews.graph_versions import GraphVersion, GraphVersions
from kgalign.reviews.traits import NAME_FIELD, Traits, field_of


class Renaming:
    """Each method takes a decision's entity, and its row in the old version."""

    def __init__(self, versions: GraphVersions) -> None:
        self._versions = versions
        self._old, self._new = versions.old, versions.new

    def corrected(self, row: int, end: End) -> int | None:
        """Return the new row that is the entity under a corrected name: the one with its id, or the only such one."""
        if self._has_new_copy(row, end):
            return None
        same_id = self._new.rows.get(end.id)
        if same_id is not None and self._is_corrected(row, end, same_id):
            return same_id
        values = _without_name(self._versions.compared(self._old, row))
        nearest = self._versions.nearest(self._new, values)[1]
        return nearest[0] if len(nearest) == 1 and self._is_corrected(row, end, nearest[0]) else None

    def is_only_heir(self, row: int, end: End) -> bool:
        """Return whether the graph's ids are stable, and nothing shows that the entity's id has passed to another."""
        same_id = self._new.rows[end.id]
        if end.lost and end.id in self._old.rows:
            return False
        if not (self._new.has_iri[same_id] or self._versions.has_stable_ids):
            return False
        return not self._has_new_copy(row, end) and not self._is_claimed(row, end, same_id)

    def _is_corrected(self, row: int, end: End, candidate: int) -> bool:
        before = Version(end.name, self._versions.compared(self._old, row))
        after = Version(self._new.names[candidate], self._versions.compared(self._new, candidate))
        edit = Edit(before, after)
        if before.name == after.name or self._is_claimed(row, end, candidate):
            return False
        # Under another id, only a name that is new to the graph can be a correction, and only with no other change.
        is_plain = bool(edit.kept) and not edit.changed_fields and not self._old.name_counts[after.name]
        if self._new.ids[candidate] != end.id and not (is_plain and self._count_others(row, edit.kept) == 0):
            return False
        return edit.is_correction(partial(self._count_others, row))

    def _has_new_copy(self, row: int, end: End) -> bool:
        """Return whether the entity, just as it was, has come to another id."""
        distance, copies = self._versions.nearest(self._new, self._versions.compared(self._old, row))
        others = [copy for copy in copies if self._new.ids[copy] != end.id]
        return distance == 0 and not all(self._stays(self._new, copy) for copy in others)

    def _is_claimed(self, row: int, end: End, candidate: int) -> bool:
        """Return whether another old entity is as near to a new one, and is not accounted for under its own id."""
        theirs = self._versions.compared(self._new, candidate)
        own_distance = len(theirs ^ self._versions.compared(self._old, row))
        for rival in (self._old.candidates(theirs) | self._old.candidates(_without_name(theirs))) - {row}:
            traits = self._versions.compared(self._old, rival)
            if len(theirs ^ traits) > own_distance or not _resembles(traits, theirs):
                continue
            if rival >= len(self._old.ids):
                # A lost entity is listed once for each form in which decisions hold it.
                if self._old.traits(rival) != self._old.traits(row):
                    return True
            elif self._old.ids[rival] == self._new.ids[candidate] or not self._stays(self._old, rival):
                return True
        return False

    def _stays(self, graph: GraphVersion, row: int) -> bool:
        """Return whether both versions have this entity, unchanged, under its id."""
        other = self._new if graph is self._old else self._old
        other_row = other.rows.get(graph.ids[row])
        compared = self._versions.compared
        return other_row is not None and compared(graph, row) == compared(other, other_row)

    def _count_others(self, row: int, traits: Traits, words: frozenset[str] = frozenset()) -> int:
        holders = reduce(np.intersect1d, map(self._old.holders, traits))
        others = holders[(holders != row) & (holders < len(self._old.ids))]
        return sum(has_words(self._old.names[other], words) for other in others)


def _resembles(traits: Traits, others: Traits) -> bool:
    """Return whether an entity has another's name, or half of its traits."""
    shared = traits & others
    return shared != _without_name(shared) or 2 * len(shared) >= len(others)


def _without_name(traits: Traits) -> Traits:
    return frozenset(trait for trait in traits if field_of(trait) != NAME_FIELD)
