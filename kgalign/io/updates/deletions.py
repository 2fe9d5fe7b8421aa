"""Reading what an update is to delete: entities by their ids, or facts."""

from collections.abc import Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InMemory, InputError
from kgalign.data.settings import Columns
from kgalign.data.table_shapes import Reference
from kgalign.io.parts import FACT_COLUMNS
from kgalign.io.sources.headings import IDS, is_id_heading
from kgalign.io.sources.rdf.triples import SYNTAXES
from kgalign.io.streams.compression import suffix_of
from kgalign.io.tables.formats import FORMATS
from kgalign.io.tables.frames import is_frame, plain, table_of_frame
from kgalign.io.tables.grid import Grid, count_filled
from kgalign.io.tables.table import Table, words
from kgalign.io.updates import keys, matching
from kgalign.io.updates.files import ShapedReader
from kgalign.io.updates.references import Known, whole_number
from kgalign.io.updates.tables import entity_ids, read_edges

ID = "id"
MAX_TITLE_ROWS = 5


def add_deletions(known: Known, source: object, options: Columns, encoding: str) -> None:
    """Add to `known.given` what a file, a frame, a list of ids or of facts, or a list of files names."""
    reader = ShapedReader(known, options, encoding)
    graph = known.stored.name
    place = InMemory(f"what to delete from {graph}")
    if isinstance(source, str | PathLike):
        _add_file(known, reader, Path(source).expanduser())
    elif is_frame(source):
        _add_table(known, reader, table_of_frame(source, graph, str(place)))
    elif isinstance(source, Mapping):
        for name, frame in source.items():
            _add_table(known, reader, table_of_frame(frame, str(name), f"{place}/{name}"))
    elif hasattr(source, "__iter__") and not isinstance(source, bytes):
        items = source.to_pylist() if hasattr(source, "to_pylist") else list(source)
        for path in (item for item in items if isinstance(item, PathLike)):
            _add_file(known, reader, Path(path).expanduser())
        _add_listed(known, place, [plain(item) for item in items if not isinstance(item, PathLike)])
    else:
        raise InputError(place, None, f"expected a path, a frame or a list of ids, and not {source!r}")


def _add_listed(known: Known, place: Path, items: list[object]) -> None:
    ids = {}
    for number, item in enumerate(items, 1):
        parts = item if isinstance(item, list) and len(item) == len(FACT_COLUMNS) else [item]
        texts = [whole_number(str(part)) if isinstance(part, Integral | float) else part for part in parts]
        if not all(isinstance(text, str) and text.strip() for text in texts) or isinstance(item, bool):
            raise InputError(place, number, f"expected an id, or a subject, a relation and an object, and not {item!r}")
        first, *rest = (str(text).strip() for text in texts)
        if rest:
            known.given.deleted_facts.add((first, rest[0], rest[1]))
        else:
            ids[number] = first
    files = list(filter(_names_a_table, ids.values()))
    if files and len(files) == len(items) and not known.stored.entities(files):
        raise InputError(place, None, f"a string in a list is an id; give the file {files[0]} alone, or as a Path")
    _add_ids(known, place, "", "", pd.Series(ids, dtype="str"))


def _names_a_table(text: str) -> bool:
    try:
        return suffix_of(Path(text)) in FORMATS and Path(text).is_file()
    except OSError:
        return False  # An id may be too long for a file's name.


def _add_file(known: Known, reader: ShapedReader, path: Path) -> None:
    if suffix_of(path) in SYNTAXES or path.is_dir():
        raise InputError(path, None, "what is to be deleted must be a list of ids, or one table of entities or facts")
    found = reader.rows(path)
    if isinstance(found, Table):
        _add_table(known, reader, found)
    elif max(map(count_filled, found.top), default=0) == 1:
        _add_column(known, found)
    elif found.rows:
        _add_table(known, reader, _table_in(known, reader, found))


def _table_in(known: Known, reader: ShapedReader, grid: Grid) -> Table:
    """Return the table below its header. Three columns with a relation in the middle need none."""
    first = grid.top[0]
    is_fact = count_filled(first) == len(FACT_COLUMNS) and first[1] in known.stored.relations
    if is_fact and matching.remembered_table(grid, reader.shapes) is None:
        return grid.without_header(0, FACT_COLUMNS)
    return reader.table_in(grid)


def _add_column(known: Known, grid: Grid) -> None:
    """Read one column of ids. A top cell that is called like a column, and is no entity's id, is its heading."""
    width = max(len(cells) for _, cells in grid.rows)
    place = next(place for place, cell in enumerate(grid.top[-1]) if cell)
    cells = grid.table(0, {ID: place}, width)[ID]
    columns = [column for shape in known.headings.tables for column in shape.columns] + known.headings.ids
    top = cells.head(MAX_TITLE_ROWS + 1)
    stored = known.stored.entities(cells.tolist())
    for line, cell in top.items():
        if cell in stored:
            break
        is_first = line == top.index[0]
        if words(cell) in IDS or matching.spellings([cell], columns) or (is_first and is_id_heading(cell)):
            _add_ids(known, grid.path, grid.name, cell, cells[(cells.index > line) & (cells != cell)])
            return
    _add_ids(known, grid.path, grid.name, "", cells)


def _add_table(known: Known, reader: ShapedReader, table: Table) -> None:
    if table.cells.empty:
        return
    if len(table.columns) == 1:
        (column,) = table.columns
        _add_ids(known, table.path, "" if matching.is_unnamed(table) else table.name, column, table.single(column))
        return
    if (ids := keys.whole_ids(table, reader.shapes)) is not None:
        known.given.deleted_ids.update(ids.tolist())
        return
    shaped = reader.shaped(table)
    if shaped.shape.has_entities:
        known.given.deleted_ids.update(entity_ids(shaped.table, shaped.shape).tolist())
        return
    found = read_edges(known, shaped) if shaped.shape.kind == "edges" else None
    if found is None or len(found.values) or len(found.names):
        advice = "to remove a value, give the entity with an empty cell in --graph"
        raise InputError(table.path, None, f"holds values, and only entities and facts can be deleted; {advice}")
    known.given.deleted_facts.update(zip(*(found.facts[column].tolist() for column in FACT_COLUMNS), strict=True))


def _add_ids(known: Known, path: Path, name: str, heading: str, cells: pd.Series) -> None:
    """Add ids as they are stored. They may lack their prefix if the table's `name` or `heading` says which it is."""
    shapes = [shape for shape in known.headings.tables if shape.has_entities]
    with_heading = [shape for shape in shapes if matching.can_read([heading], shape)]
    if not with_heading and any(matching.shared_count([heading], shape) for shape in shapes):
        raise InputError(path, None, f"{heading} is not the column of {known.stored.name}'s ids")
    prefixes = tuple(known.prefixes)
    is_bare = ~cells.str.startswith(prefixes) if prefixes else pd.Series(False, cells.index)
    if is_bare.any():
        called = matching.best_shapes(name, [], [own for own in shapes if matching.is_called_like(name, own)])
        own = {shape.prefix for shape in called or with_heading}
        if len(own) == 1:
            cells = cells.mask(is_bare, own.pop() + cells)
        elif unknown := set(cells[is_bare]) - known.stored.entities(cells.tolist()).keys():
            line = cells.isin(unknown).idxmax()
            advice = f"write it as {prefixes[0]}{cells[line]}, or name the file after its table"
            raise InputError(path, line, f"{cells[line]!r} does not say which table it is an id of; {advice}")
    known.given.deleted_ids.update(known.entity_ids(path, ID, cells, Reference()).tolist())
