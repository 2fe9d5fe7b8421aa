"""What an update's tables say, once their shapes are known."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.settings import Columns
from kgalign.data.table_shapes import Reference, TableShape
from kgalign.io.ids import check_ids
from kgalign.io.sources.relational.edges import NAMING_ATTRIBUTES, EntityIds, edge_statements, value_statements
from kgalign.io.sources.relational.keys import check_rows_of_one_id, ids_of, names_of
from kgalign.io.sources.statements import Statements
from kgalign.io.sources.tabular.layouts import Edges, Values
from kgalign.io.tables.table import Table, each_value, find_heading
from kgalign.io.updates import guessing
from kgalign.io.updates.files import ShapedTable
from kgalign.io.updates.further_names import name_source, replace_further_names
from kgalign.io.updates.ids import stored_ids
from kgalign.io.updates.long_form import as_wide_tables
from kgalign.io.updates.matching import listed
from kgalign.io.updates.pending import PendingGraph
from kgalign.io.updates.rows import RowReader, rows_of
from kgalign.io.updates.shared_columns import Field, SharedColumns, fields_of
from kgalign.io.updates.statements import add_statements


def add_tables(pending: PendingGraph, tables: Sequence[ShapedTable], options: Columns) -> None:
    """Add what the tables say to `pending.given`. The entities come first, as the rest may point to them."""
    tables = [wide for own in tables for wide in as_wide_tables(pending, own) if len(wide.table.cells)]
    prepared = [_prepared(pending, own, options) for own in tables]
    name_columns = defaultdict[str, set[str]](set)
    for table, shape, *_ in prepared:
        if shape.has_entities:
            _add_rows(pending, table, shape, entity_ids(table, shape), name_columns)
    shared = SharedColumns()
    for own, (table, shape, is_remembered, _) in zip(tables, prepared, strict=True):
        if shape.has_entities:
            new = [column for column in table.filled_columns if _is_new(column, own.shape)]
            shape = _with_new_references(pending, table, shape, new)
            ids = entity_ids(table, shape)
            _add_references(pending, table, shape, ids)
            gives = [(fields_of(shape, table.columns), ids)]
        elif shape.kind == "details":
            ids = _ids_in(pending, table, shape)(shape.key[0], table.single(shape.key[0]))
            table = table.with_cells(table.cells[ids != ""])
            _add_rows(pending, table, shape, ids[ids != ""], name_columns)
            _add_references(pending, table, shape, ids[ids != ""])
            gives = [(fields_of(shape, table.columns), ids[ids != ""])]
        else:
            values = (
                _add_edges(pending, own._replace(shape=shape))
                if shape.kind == "edges"
                else _add_values(pending, table, shape)
            )
            gives = [({Field(str(name))}, ids) for name, ids in values.groupby("attribute")["id"]]
        if is_remembered:
            pending.given.shapes.append(shape)
            for fields, ids in gives:
                shared.note(shape, fields, ids.tolist())
    shared.keep_those_of_other_tables(pending)
    replace_further_names(pending, name_columns)


def entity_ids(table: Table, shape: TableShape) -> pd.Series:
    """Return the id of each row of a table of entities."""
    ids = shape.prefix + ids_of(table, shape.key)
    check_ids(table.path, ids, "id")
    return ids


def read_edges(pending: PendingGraph, shaped: ShapedTable) -> Statements:
    """Return the facts of a table of edges, and the values of a table of triples."""
    table, shape, *_ = shaped
    ids_in = _ids_in(pending, table, shape)
    for column in shape.key:
        if shape.references.get(column, Reference()).is_foreign_key:
            table = table.with_cells(table.cells[ids_in(column, table.cells[column]) != ""])
    start, end = shape.key
    edges = Edges(
        table, start, end, shape.relation_column, shape.relation or None, ends_are_names=shaped.ends_are_names
    )
    stored = pending.stored
    is_plain = pending.headings.is_plain
    named = table.cells[shape.relation_column].unique() if shape.relation_column else [shape.relation]
    settled = dict.fromkeys(shape.attributes, False) | dict.fromkeys(named if is_plain else stored.relations, True)
    objects = [] if settled.keys() >= set(named) else table.cells[end].unique().tolist()
    return edge_statements(edges, ids_in, pd.Series(sorted(pending.among(objects)), dtype="str"), settled)


def _prepared(pending: PendingGraph, shaped: ShapedTable, options: Columns) -> ShapedTable:
    """Return the table with a shape that includes its new columns and the user's options."""
    table, shape, *_ = shaped
    if pending.given.is_whole:
        present = {*table.columns, *(shape.renamed.get(column) for column in table.columns)}
        if present.isdisjoint(shape.name_columns):
            shape = shape.model_copy(update={"name_columns": ()})
    if options.id_columns:
        shape = shape.model_copy(update={"has_repeated_ids": True})
    shape = guessing.with_options(shape, table, options, pending)
    if shape.has_entities and pending.headings.tables and not pending.given.is_whole:
        _refuse_foreign_table(pending, table, shape)
    return shaped._replace(shape=guessing.with_new_columns(shape, table))


def _refuse_foreign_table(pending: PendingGraph, table: Table, shape: TableShape) -> None:
    """Refuse a table whose names would be stored as plain values, and one that has only an id's heading in common."""
    new = [column for column in table.columns if column not in shape.columns]
    name = find_heading(["name"], new)
    if name and shape.name_columns and set(shape.name_columns).isdisjoint(table.columns):
        cause = f"has the column {name}, but the names of {pending.stored.name} are in {listed(shape.name_columns)}"
        raise InputError(table.path, table.header_line, f"{cause}; use those headings")
    others = [column for column in shape.columns if column not in shape.key]
    if (
        new
        and others
        and set(others).isdisjoint(table.columns)
        and not pending.among(entity_ids(table, shape).tolist())
    ):
        cause = f"shares neither an entity nor a column besides the id with {pending.stored.name}"
        raise InputError(table.path, table.header_line, f"{cause}, whose columns are {listed(others)}")


def _is_new(column: str, shape: TableShape) -> bool:
    return column not in shape.columns or column in shape.empty_columns


def _with_new_references(pending: PendingGraph, table: Table, shape: TableShape, new: Sequence[str]) -> TableShape:
    """Find the foreign keys among the `new` columns, and take back the values that they were first read as."""
    found = guessing.new_references(shape, table, new, pending) if new and shape.kind == "entities" else {}
    if found:
        for entity_id in entity_ids(table, shape):
            description = pending.given.entities[entity_id]
            description.values = {value for value in description.values if value[0] not in found}
    return shape.model_copy(update={"references": shape.references | found})


def _add_rows(
    pending: PendingGraph, table: Table, shape: TableShape, ids: pd.Series, name_columns: defaultdict[str, set[str]]
) -> None:
    """Describe the entities with these `ids`, and enter in `name_columns` which columns gave names to each."""
    given = pending.given
    if shape.has_entities and not shape.has_repeated_ids:
        names = names_of(table, [column for column in shape.name_columns if column in table.columns])
        check_rows_of_one_id(table, shape.key, ids, names)
    for part, part_ids in _parts(pending, table, ids):
        reader = RowReader(shape, part.columns)
        sources = {name_source(shape, shape.renamed.get(column, column)) for column in reader.name_columns}
        for entity_id, row in zip(part_ids, rows_of(part), strict=True):
            reader.read(row, given.entities[entity_id])
            if sources and not given.is_whole:
                name_columns[entity_id] |= sources
    given.stated_types |= {("entity", column): stated for column, stated in table.types.items()}


def _parts(pending: PendingGraph, table: Table, ids: pd.Series) -> list[tuple[Table, list[str]]]:
    """Return the rows with their ids, in parts by their fields. A field that a record lacks stays as it is stored."""
    parts = [table] if pending.given.is_whole else table.by_given_columns()
    return [(part, ids.loc[part.cells.index].tolist()) for part in parts]


def _add_references(pending: PendingGraph, table: Table, shape: TableShape, ids: pd.Series) -> None:
    """Let each foreign key replace its row's facts of that relation."""
    given = pending.given
    relations = frozenset(RowReader(shape, table.columns).relations)
    if not relations:
        return
    for part, subjects in _parts(pending, table, ids):
        replaced = relations.intersection(part.columns)
        for subject in subjects:
            given.replace_facts(subject, replaced)
    for column in relations:
        objects = _ids_in(pending, table, shape)(column, each_value(table.cells[column]))
        check_ids(table.path, objects, "id")
        for subject, end in zip(ids[objects.index].tolist(), objects.tolist(), strict=True):
            if end:
                given.add_fact((subject, column, end))


def _add_edges(pending: PendingGraph, shaped: ShapedTable) -> pd.DataFrame:
    """Add the facts of a table of edges or triples, and return the values among its rows."""
    table, shape, *_ = shaped
    replaced = () if shape.has_parallel_edges else [own for own in table.columns if own not in shape.required]
    found = read_edges(pending, shaped)
    add_statements(pending, found, frozenset(replaced))
    return found.values


def _add_values(pending: PendingGraph, table: Table, shape: TableShape) -> pd.DataFrame:
    """Let each row replace the values of its entity and attribute, and return those. An empty one only removes."""
    owner, attribute, value = shape.key
    ids_in = _ids_in(pending, table, shape)
    found = value_statements(Values(table, owner, attribute, value), ids_in)
    if pending.headings.is_plain:
        found = replace(found, values=pd.concat([found.values, found.names]), names=found.names[:0])
    add_statements(pending, found)
    for entity_id, name in zip(found.entities["id"].tolist(), table.cells[attribute].tolist(), strict=True):
        description = pending.given.entities[entity_id]
        description.replaced |= {name}
        description.replaces_name |= name.casefold() == NAMING_ATTRIBUTES[0] and not pending.headings.is_plain
    return pd.DataFrame({"id": found.entities["id"].array, "attribute": table.cells[attribute].array})


def _ids_in(pending: PendingGraph, table: Table, shape: TableShape) -> EntityIds:
    def ids_in(column: str, cells: pd.Series) -> pd.Series:
        return stored_ids(pending, table.path, column, cells, shape.references.get(column, Reference()))

    return ids_in
