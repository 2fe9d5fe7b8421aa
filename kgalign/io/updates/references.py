"""Finding the entities that a cell may point to, by id, by name or by a value. Only the database may hold them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from kgalign.data.stored_graph import Entity
from kgalign.data.table_shapes import Reference
from kgalign.io.parts import normalised_name
from kgalign.io.updates.pending import PendingGraph

ANY_TABLE = Reference(prefix=None)
Candidates = Mapping[str, Sequence[str]]
"""The ids of the entities that each cell may stand for. A cell that stands for none is left out."""


def is_by_id(reference: Reference) -> bool:
    """Say whether the cells are the ids of one table, so that they need not be looked up."""
    return reference.prefix is not None and not (reference.column or reference.by_name)


def candidates(pending: PendingGraph, cells: set[str], reference: Reference) -> Candidates:
    """Return the entities that the cells stand for. Any cell may be the whole id of an entity of the right table."""
    prefix = reference.prefix or ""
    if reference.column:
        whole_ids = pending.among([cell for cell in cells if prefix and cell.startswith(prefix)])
        return {cell: [cell] for cell in whole_ids} | _by_content(pending, cells, reference)
    if is_by_id(reference):
        # A row of whole sources still continues the stored entity, though it builds on nothing of it.
        spelled = {cell for cell in cells if cell.startswith(prefix)}
        ids = [*spelled, *(prefix + cell for cell in cells)]
        present = pending.among(ids).union(() if reference.is_foreign_key else pending.stored.entities(ids))
        found = {cell: [cell] for cell in spelled if cell in present}
        return found | {cell: [prefix + cell] for cell in cells if prefix + cell in present}
    present = pending.among([own + cell for cell in cells for own in ("", *pending.prefixes)])
    found = {cell: [own + cell for own in pending.prefixes if own + cell in present] for cell in cells}
    found = {cell: ids for cell, ids in found.items() if ids} | {cell: [cell] for cell in cells & present}
    return found | _by_content(pending, cells, reference) if reference.by_name else found


def _by_content(pending: PendingGraph, cells: set[str], reference: Reference) -> dict[str, list[str]]:
    """Return the entities that have each cell as their name, or as their value of the reference's column."""
    wanted = {normalised_name(cell) if reference.by_name else cell: cell for cell in cells}
    entities: dict[str, Entity] = {}
    if not pending.given.is_whole:
        stored = pending.stored
        entities = (
            stored.with_names(wanted) if reference.by_name else stored.with_values([reference.column or ""], wanted)
        )
    for entity_id, description in pending.given.entities.items():
        entities[entity_id] = description.applied_to(entities.get(entity_id, Entity()))
    found = defaultdict[str, list[str]](list)
    for entity_id, (name, values) in entities.items():
        texts = [name] if reference.by_name else [text for own, text in values if own == reference.column]
        for text in texts:
            if text in wanted and entity_id.startswith(reference.prefix or ""):
                found[wanted[text]].append(entity_id)
    return dict(found)
