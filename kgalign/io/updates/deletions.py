"""Reading what an update is to delete: entities by their ids, or facts."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InMemory, InputError
from kgalign.data.settings import Columns
from kgalign.data.table_shapes import TableShape
from kgalign.io.parts import FACT_COLUMNS
from kgalign.io.sources.rdf.triples import SYNTAXES
from kgalign.io.streams.compression import suffix_of
from kgalign.io.tables.formats import FORMATS
from kgalign.io.tables.frames import is_frame, plain, table_of_frame
from kgalign.io.tables.grid import Grid, count_filled
from kgalign.io.tables.table import Table, words
from kgalign.io.updates import matching
from kgalign.io.updates.files import ShapedReader
from kgalign.io.updates.id_lists import ids_in_column, listed_ids
from kgalign.io.updates.ids import stored_ids, with_stored_key
from kgalign.io.updates.pending import PendingGraph
from kgalign.io.updates.references import ANY_TABLE
from kgalign.io.updates.tables import entity_ids, read_edges


def add_deletions(pending: PendingGraph, source: object, options: Columns, encoding: str) -> None:
    """Add to `pending.given` what a file, a frame, a list of ids or of facts, or a list of files names."""
    reader = ShapedReader(pending, options, encoding)
    graph = pending.stored.name
    place = InMemory(f"what to delete from {graph}")
    if isinstance(source, str | PathLike):
        _add_file(pending, reader, Path(source).expanduser())
    elif is_frame(source):
        _add_table(pending, reader, table_of_frame(source, graph, str(place)))
    elif isinstance(source, Mapping):
        for name, frame in source.items():
            _add_table(pending, reader, table_of_frame(frame, str(name), f"{place}/{name}"))
    elif hasattr(source, "__iter__") and not isinstance(source, bytes):
        items = source.to_pylist() if hasattr(source, "to_pylist") else list(source)
        for path in (item for item in items if isinstance(item, PathLike)):
            _add_file(pending, reader, Path(path).expanduser())
        _add_listed(pending, place, [plain(item) for item in items if not isinstance(item, PathLike)])
    else:
        raise InputError(place, None, f"expected a path, a frame or a list of ids, and not {source!r}")


def _add_listed(pending: PendingGraph, place: Path, items: list[object]) -> None:
    ids = {}
    facts = {}
    for number, item in enumerate(items, 1):
        parts = item if isinstance(item, list) and len(item) == len(FACT_COLUMNS) else [item]
        texts = [str(part) if isinstance(part, Integral | float) else part for part in parts]
        if not all(isinstance(text, str) and text.strip() for text in texts) or isinstance(item, bool):
            raise InputError(place, number, f"expected an id, or a subject, a relation and an object, and not {item!r}")
        first, *rest = (str(text).strip() for text in texts)
        if rest:
            facts[number] = (first, *rest)
        else:
            ids[number] = first
    files = list(filter(_names_a_table, ids.values()))
    if files and len(files) == len(items) and not pending.stored.entities(files):
        raise InputError(place, None, f"a string in a list is an id; give the file {files[0]} alone, or as a Path")
    pending.given.deleted_ids.update(listed_ids(pending, place, "", "", pd.Series(ids, dtype="str")).tolist())
    cells = pd.DataFrame(list(facts.values()), list(facts), list(FACT_COLUMNS), "str")
    subjects, objects = (stored_ids(pending, place, end, cells[end], ANY_TABLE) for end in ("subject", "object"))
    pending.given.deleted_facts.update(zip(subjects, cells["relation"], objects, strict=True))


def _names_a_table(text: str) -> bool:
    try:
        return suffix_of(Path(text)) in FORMATS and Path(text).is_file()
    except OSError:
        return False  # An id may be too long for a file's name.


def _add_file(pending: PendingGraph, reader: ShapedReader, path: Path) -> None:
    if suffix_of(path) in SYNTAXES or path.is_dir():
        raise InputError(path, None, "what is to be deleted must be a list of ids, or one table of entities or facts")
    found = reader.rows(path)
    if isinstance(found, Table):
        _add_table(pending, reader, found)
    elif max(map(count_filled, found.top), default=0) == 1:
        pending.given.deleted_ids.update(ids_in_column(pending, found).tolist())
    elif found.rows:
        _add_table(pending, reader, _table_in(pending, reader, found))


def _table_in(pending: PendingGraph, reader: ShapedReader, grid: Grid) -> Table:
    """Return the table below its header. Three columns with a relation in the middle need none."""
    first = grid.top[0]
    is_fact = count_filled(first) == len(FACT_COLUMNS) and first[1] in pending.stored.relations
    if is_fact and matching.remembered_table(grid, reader.shapes) is None:
        return grid.without_header(0, FACT_COLUMNS)
    return reader.table_in(grid)


def _add_table(pending: PendingGraph, reader: ShapedReader, table: Table) -> None:
    if table.cells.empty:
        return
    if column := table.columns[0] if len(table.columns) == 1 else _column_of_whole_ids(pending, reader, table):
        _refuse_other_things(pending, reader.shapes, table, [column])
        name = "" if matching.is_unnamed(table) else table.name
        pending.given.deleted_ids.update(listed_ids(pending, table.path, name, column, table.single(column)).tolist())
        return
    shaped = reader.shaped(table)
    if shaped.shape.has_entities:
        _refuse_rows_of_another_table(table, shaped.shape, reader.shapes)
        _refuse_other_things(pending, reader.shapes, shaped.table, shaped.shape.key)
        ids = entity_ids(with_stored_key(pending, shaped.table, shaped.shape), shaped.shape)
        pending.given.deleted_ids.update(ids.tolist())
        return
    found = read_edges(pending, shaped) if shaped.shape.kind == "edges" else None
    if found is None or len(found.values) or len(found.names):
        advice = "to remove a value, give the entity with an empty cell in --graph"
        raise InputError(table.path, None, f"holds values, and only entities and facts can be deleted; {advice}")
    pending.given.deleted_facts.update(zip(*(found.facts[column].tolist() for column in FACT_COLUMNS), strict=True))


def _column_of_whole_ids(pending: PendingGraph, reader: ShapedReader, table: Table) -> str | None:
    """Return the column of a list of entities whose ids all have their prefix, and so may be of several tables."""
    readable = [shape for shape in reader.shapes if matching.can_read(table.columns, shape)]
    best = matching.best_shapes("", table.columns, readable)
    is_called_after_other = any(matching.is_called_like(table.name, own) for own in readable if not own.has_entities)
    keys = {shape.key for shape in best}
    if len(keys) != 1 or is_called_after_other or reader.is_long_form(table):
        return None
    (key,) = keys
    if len(key) > 1 or any(not own.has_entities and matching.shared_count(table.columns, own) > 1 for own in best):
        return None
    (column,) = matching.spellings(table.columns, key)
    return column if pending.prefixes and table.cells[column].str.startswith(pending.prefixes).all() else None


def _refuse_rows_of_another_table(table: Table, shape: TableShape, shapes: Sequence[TableShape]) -> None:
    """Refuse a table that is called after some entities, if its columns are rather those of their facts or values."""
    count = matching.shared_count(table.columns, shape)
    for other in shapes:
        if matching.can_read(table.columns, other) and matching.shared_count(table.columns, other) > count:
            cause = f"it is called after {shape.name}, but has the columns of {other.name}"
            raise InputError(table.path, None, f"{cause}; name it after that, or give only the ids")


def _refuse_other_things(pending: PendingGraph, shapes: Sequence[TableShape], table: Table, key: Sequence[str]) -> None:
    """Refuse a list of entities if a column that no such table has shows its rows to be facts, or another graph's."""
    remembered = matching.spellings(
        table.columns, [own for shape in shapes if shape.has_entities for own in shape.columns]
    )
    for column in (own for own in table.columns if own not in remembered and own not in key):
        cells = table.cells[column]
        if words(column) == "graph" and (is_other := cells != pending.stored.name).any():
            raise InputError(table.path, is_other.idxmax(), f"this is no entity of {pending.stored.name}")
        if cells.isin(list(pending.stored.relations)).all() or all(own.startswith(pending.prefixes) for own in cells):
            advice = "head facts subject, relation and object, and list entities by their ids alone"
            raise InputError(table.path, None, f"by its column {column} this could be facts or entities; {advice}")
