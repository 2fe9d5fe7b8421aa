"""Reading one column of ids to delete. Its heading and its file's name may say which table they are of."""

import re
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.table_shapes import Reference, TableShape
from kgalign.io.sources.headings import IDS, is_id_heading
from kgalign.io.tables.grid import Grid
from kgalign.io.tables.table import words
from kgalign.io.updates import matching
from kgalign.io.updates.ids import stored_ids
from kgalign.io.updates.pending import PendingGraph
from kgalign.io.updates.references import is_by_id

ID = "id"
MAX_TITLE_ROWS = 5
GENERIC = (*IDS, "ids", "entity", "0", "")  # pandas calls a column without a heading 0.
WORDS = re.compile(r"[^\W\d]+(?: [^\W\d]+)*")


def ids_in_column(pending: PendingGraph, grid: Grid) -> pd.Series:
    """Read a file of one column. A top cell that looks like a heading, and is no entity's id, is one."""
    width = max(len(cells) for _, cells in grid.rows)
    place = next(place for place, cell in enumerate(grid.top[-1]) if cell)
    cells = grid.table(0, {ID: place}, width)[ID]
    columns = [column for shape in pending.headings.tables for column in shape.columns] + pending.headings.ids
    top = cells.head(MAX_TITLE_ROWS + 1)
    prefixes = ("", *pending.prefixes)
    stored = pending.stored.entities([prefix + cell for cell in top.tolist() for prefix in prefixes])
    for line, cell in top.items():
        if any(prefix + cell in stored for prefix in prefixes):
            break
        below = cells[(cells.index > line) & (cells != cell)]
        is_usual = words(cell) in IDS or matching.spellings([cell], columns)
        is_unlike_the_rest = WORDS.fullmatch(cell) and len(below) and below.str.contains(r"\d").all()
        if is_usual or is_unlike_the_rest or (line == top.index[0] and is_id_heading(cell)):
            return listed_ids(pending, grid.path, grid.name, cell, below)
    return listed_ids(pending, grid.path, grid.name, "", cells)


def listed_ids(pending: PendingGraph, path: Path, name: str, heading: str, cells: pd.Series) -> pd.Series:
    """Return ids as they are stored. They may lack their prefix if the table's `name` or `heading` says which it is."""
    prefixes = _prefixes_meant(pending, path, name, heading)
    reference = Reference(prefix=min(prefixes)) if len(prefixes) == 1 else Reference()
    if not pending.prefixes or (reference.prefix and words(heading) not in GENERIC):
        return stored_ids(pending, path, heading or ID, cells, reference)
    is_whole = cells.str.startswith(pending.prefixes)
    bare = stored_ids(pending, path, ID, cells[~is_whole], reference)
    if len(prefixes) != 1 and (unknown := set(bare) - pending.stored.entities(bare.tolist()).keys()):
        line = bare.isin(unknown).idxmax()
        advice = f"write it as {pending.prefixes[0]}{bare[line]}, or name the file after its table"
        raise InputError(path, line, f"{cells[line]!r} does not say which table it is an id of; {advice}")
    return pd.concat([stored_ids(pending, path, ID, cells[is_whole], Reference()), bare])


def _prefixes_meant(pending: PendingGraph, path: Path, name: str, heading: str) -> set[str]:
    """Return the prefixes of the tables that the ids may be of. It is an error if the name and the heading disagree."""
    shapes = pending.headings.tables
    of_entities = [shape for shape in shapes if shape.has_entities]
    headed = {prefix for shape in shapes for prefix in _prefixes_under(heading, shape)}
    is_generic = words(heading) in GENERIC
    is_key = headed or (not shapes and matching.spellings([heading], pending.headings.ids))
    if not is_key and (not is_generic or any(matching.shared_count([heading], shape) for shape in of_entities)):
        advice = f"if it holds them all the same, head it {matching.listed(pending.headings.ids[:1]) or ID}"
        raise InputError(path, None, f"{heading} is not the column of {pending.stored.name}'s ids; {advice}")
    called = [shape for shape in (of_entities if is_generic else shapes) if matching.is_called_like(name, shape)]
    if not (called and of_entities):
        return headed
    fitting = [shape for shape in called if shape.has_entities and (is_generic or shape.prefix in headed)]
    if not fitting:
        cause = f"it is called after {called[0].name}, but {heading} holds the ids of another table's entities"
        raise InputError(path, None, f"{cause}; to delete those, give the file another name")
    return {shape.prefix for shape in matching.best_shapes(name, [], fitting)}


def _prefixes_under(heading: str, shape: TableShape) -> list[str]:
    """Return the prefix of the ids that a table has under this heading, if that is its key or an edge's end."""
    if shape.has_entities:
        return [shape.prefix] if matching.can_read([heading], shape) else []
    keys = matching.spellings([heading], shape.key[:1] if shape.kind == "values" else shape.key).values()
    references = [shape.references.get(key, Reference()) for key in keys]
    return [own.prefix or "" for own in references if is_by_id(own) or own.prefix is None]
