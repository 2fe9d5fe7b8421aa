"""From a cell to the id under which its entity is stored. A cell may have the prefix already, or pandas' ".0"."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.table_shapes import Reference, TableShape
from kgalign.io.ids import WHOLE_FLOAT
from kgalign.io.sources.relational.keys import BETWEEN_PARTS, ids_of
from kgalign.io.tables.table import Table
from kgalign.io.updates.pending import PendingGraph
from kgalign.io.updates.references import candidates, is_by_id
from kgalign.text import missing

# This finds a number that is a whole id, or all that follows its prefix, or one of its parts.
_PART = f"(?:^|:|{re.escape(BETWEEN_PARTS)})-?%s(?:$|{re.escape(BETWEEN_PARTS)})"
INTEGER = _PART % r"\d+"
DECIMAL = _PART % r"\d+\.\d+"


def stored_ids(
    pending: PendingGraph, path: Path, column: str, cells: pd.Series, reference: Reference, part_count: int = 1
) -> pd.Series:
    """Return the id that each cell stands for, or "" for a mark of no reference. `cells` are by line number.

    A cell that stands for an entity as it is written stays so, whatever it looks like.
    """
    prefixes = pending.prefixes
    marks = missing.IN_FOREIGN_KEY if reference.is_foreign_key else ()
    whole = {cell: _without_point_zero(cell, prefixes, part_count) for cell in cells.unique().tolist()}
    doubtful = {
        cell
        for cell, own in whole.items()
        if own != cell or own.lower() in marks or cell.startswith(prefixes) or not is_by_id(reference)
    }
    found = candidates(pending, doubtful.union(map(whole.__getitem__, doubtful)), reference) if doubtful else {}
    floats = {cell for cell in doubtful if whole[cell] != cell and cell not in found}
    if floats and not (reference.is_foreign_key or _are_integers(pending, reference, list(whole.values()))):
        floats = set()

    def stored_id(cell: str) -> str:
        key = whole[cell] if cell in floats else cell
        ids = found.get(key, ())
        if len(ids) > 1:
            cause = f"could be {' or '.join(map(repr, sorted(ids)[:2]))}; give the entity's whole id"
        elif ids:
            return ids[0]
        elif reference.prefix and is_by_id(reference) and _prefix_of(key, prefixes) not in ("", reference.prefix):
            cause = f"is of another table, as the ids in this column begin with {reference.prefix!r}"
        else:
            return "" if not key or key.lower() in marks else unknown_id(reference, key)
        raise InputError(path, (cells == cell).idxmax(), f"the {column} {cell!r} {cause}")

    return cells.map({cell: stored_id(cell) for cell in whole}).astype("str")


def with_stored_key(pending: PendingGraph, table: Table, shape: TableShape) -> Table:
    """Return a table of entities with its ids spelled as in the ingested table. Any other is returned as it is."""
    if not shape.has_entities or table.cells.empty:
        return table
    cells = table.cells.copy()
    for column in shape.key if len(shape.key) > 1 else ():
        if (reference := shape.references.get(column)) and reference.prefix and is_by_id(reference):
            ids = stored_ids(pending, table.path, column, table.single(column), Reference(prefix=reference.prefix))
            cells[column] = ids.str.removeprefix(reference.prefix)
    written = ids_of(table.with_cells(cells), shape.key)
    ids = stored_ids(pending, table.path, shape.key[0], written, Reference(prefix=shape.prefix), len(shape.key))
    bare = ids.str.removeprefix(shape.prefix)
    parts = [own.split(BETWEEN_PARTS, len(shape.key) - 1) for own in bare[bare != written].tolist()]
    for place, column in enumerate(shape.key if parts else ()):
        cells.loc[bare != written, column] = [own[place] for own in parts]
    return table.with_cells(cells)


def whole_number(cell: str) -> str:
    """Return 2 for the 2.0 that pandas writes in a column with gaps."""
    return re.sub(WHOLE_FLOAT, r"\1", cell)


def unknown_id(reference: Reference, cell: str) -> str:
    """Return the id that a cell stands for if no entity is known by it."""
    if reference.prefix and cell.startswith(reference.prefix):
        return cell
    return (reference.prefix or "") + (f"{reference.column}={cell}" if reference.column else cell)


def _prefix_of(cell: str, prefixes: Sequence[str]) -> str:
    return next(filter(cell.startswith, prefixes), "")


def _without_point_zero(cell: str, prefixes: Sequence[str], part_count: int) -> str:
    if ".0" not in cell:
        return cell
    prefix = _prefix_of(cell, prefixes)
    parts = cell.removeprefix(prefix).split(BETWEEN_PARTS, part_count - 1)
    return prefix + BETWEEN_PARTS.join(map(whole_number, parts))


def _are_integers(pending: PendingGraph, reference: Reference, given: list[str]) -> bool:
    """Say whether the numbers among a table's stored and `given` ids are all whole. Beside 2.1 or 3.0, 2.0 is not 2."""
    stored = pending.all_stored_ids
    stored = stored[stored.str.startswith(reference.prefix or "")]
    has_decimals = pd.concat([stored, pd.Series(given, dtype="str")]).str.contains(DECIMAL).any()
    return bool(stored.str.contains(INTEGER).any() and not has_decimals)
