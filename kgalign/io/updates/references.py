"""Finding the entities that an update's foreign keys and edges point to. Only the database may hold them."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.rules.headings import Headings
from kgalign.data.stored_graph import Entity, StoredGraph
from kgalign.data.table_shapes import Reference
from kgalign.io.ids import WHOLE_FLOAT
from kgalign.io.parts import normalised_name
from kgalign.io.updates.descriptions import Given
from kgalign.text import missing

Candidates = Mapping[str, Sequence[str]]
"""The ids of the entities that each cell may stand for."""


def whole_number(cell: str) -> str:
    """Return 2 for the 2.0 that pandas writes in a column with gaps."""
    return re.sub(WHOLE_FLOAT, r"\1", cell)


def unknown_id(reference: Reference, cell: str) -> str:
    """Return the id that a cell stands for if no entity is known by it."""
    return (reference.prefix or "") + (f"{reference.column}={cell}" if reference.column else cell)


@dataclass(frozen=True)
class Known:
    """A graph's entities while an update is read: those that it has given so far, and the stored ones."""

    stored: StoredGraph
    headings: Headings
    given: Given

    @property
    def prefixes(self) -> list[str]:
        return sorted({shape.prefix for shape in self.headings.tables if shape.prefix})

    def stored_entities(self, ids: Collection[str]) -> dict[str, Entity]:
        """Return the stored entities with these ids that the update builds on. Whole sources build on none."""
        return {} if self.given.is_whole else self.stored.entities(ids)

    def among(self, ids: Collection[str]) -> set[str]:
        """Return those of the ids that some entity has."""
        given = {own for own in ids if own in self.given.entities}
        return given | self.stored_entities(set(ids) - given).keys()

    def entity_ids(self, path: Path, column: str, cells: pd.Series, reference: Reference) -> pd.Series:
        """Return the id that each cell stands for, or "" for a mark of no reference. `cells` are by line number."""
        distinct = cells.unique().tolist()
        keys = self._mended(distinct, reference)
        is_open = reference.column or reference.by_name or reference.prefix is None
        candidates = self._candidates(set(keys.values()), reference) if is_open else {}
        ids = {}
        for cell, key in keys.items():
            found = candidates.get(key, ())
            if len(found) > 1:
                cause = f"the {column} {cell!r} could be {' or '.join(map(repr, sorted(found)[:2]))}"
                raise InputError(path, (cells == cell).idxmax(), f"{cause}; give the entity's whole id")
            ids[cell] = found[0] if found else key and unknown_id(reference, key)
        return cells.map(ids).astype("str")

    def _mended(self, cells: list[str], reference: Reference) -> dict[str, str]:
        """Return each cell as a key of its target. A cell that is known as it stands stays, whatever it looks like."""
        whole = {cell: whole_number(cell) for cell in cells}
        marks = missing.IN_FOREIGN_KEY if reference.is_foreign_key else ()
        doubtful = [cell for cell in cells if whole[cell] != cell or whole[cell].lower() in marks]
        keys = {cell: cell for cell in cells}
        if not doubtful:
            return keys
        known = self._candidates({*doubtful, *map(whole.__getitem__, doubtful)}, reference)
        if not reference.is_foreign_key and (len(doubtful) < len(cells) or not known.keys().isdisjoint(doubtful)):
            return keys
        for cell in doubtful:
            if cell not in known:
                keys[cell] = "" if whole[cell].lower() in marks and whole[cell] not in known else whole[cell]
        return keys

    def _candidates(self, cells: set[str], reference: Reference) -> Candidates:
        if reference.column:
            return self._by_content(cells, reference)
        prefixes = [reference.prefix] if reference.prefix is not None and not reference.by_name else self.prefixes
        known = self.among([prefix + cell for cell in cells for prefix in ("", *prefixes)])
        found = {cell: [prefix + cell for prefix in prefixes if prefix + cell in known] for cell in cells}
        if reference.prefix is None or reference.by_name:
            found |= {cell: [cell] for cell in cells & known}
        found = {cell: ids for cell, ids in found.items() if ids}
        return found | dict(self._by_content(cells, reference)) if reference.by_name else found

    def _by_content(self, cells: set[str], reference: Reference) -> Candidates:
        """Return the entities that have each cell as their name, or as their value of the reference's column."""
        wanted = {normalised_name(cell) if reference.by_name else cell: cell for cell in cells}
        entities: dict[str, Entity] = {}
        if not self.given.is_whole:
            stored = self.stored
            entities = (
                stored.with_names(wanted) if reference.by_name else stored.with_values([reference.column or ""], wanted)
            )
        for entity_id, description in self.given.entities.items():
            entities[entity_id] = description.applied_to(entities.get(entity_id, Entity()))
        found = defaultdict[str, list[str]](list)
        for entity_id, (name, values) in entities.items():
            texts = [name] if reference.by_name else [text for own, text in values if own == reference.column]
            for text in texts:
                if text in wanted and entity_id.startswith(reference.prefix or ""):
                    found[wanted[text]].append(entity_id)
        return found
