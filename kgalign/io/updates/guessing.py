"""The shapes that no ingest has remembered: of new columns, and of the tables of a dataset from an earlier release."""

from collections.abc import Collection, Sequence

from kgalign.data.errors import InputError
from kgalign.data.rules.headings import PART_SEPARATOR, Headings
from kgalign.data.settings import Columns
from kgalign.data.table_shapes import Reference, TableShape
from kgalign.data.vocabulary import NAMES, TYPE, is_iri
from kgalign.io.sources import headings
from kgalign.io.sources.name_fields import name_columns
from kgalign.io.sources.relational.references import MIN_SHARE_WITH_HEADING, WITHIN_A_TABLE, table_named_by
from kgalign.io.sources.statements import text_table
from kgalign.io.sources.tabular.layouts import Edges, Layout, Values
from kgalign.io.tables.table import Table, each_value, find_heading, words
from kgalign.io.updates.ids import stored_ids
from kgalign.io.updates.matching import folded, is_called_like, spellings
from kgalign.io.updates.pending import PendingGraph
from kgalign.io.updates.references import ANY_TABLE


def with_new_columns(shape: TableShape, table: Table) -> TableShape:
    """Return the shape with the table's new columns, and with the meaning that their headings give them."""
    new = [column for column in table.columns if column not in shape.columns]
    still_open = (*shape.empty_columns, *new)
    filled = [column for column in still_open if column in table.filled_columns]
    fields: dict[str, object] = {
        "columns": (*shape.columns, *new),
        "empty_columns": tuple(column for column in still_open if column not in filled),
    }
    unused = [own for own in filled if own not in (*shape.key, *shape.name_columns, *shape.references)]
    if shape.has_entities and unused:
        name = shape.name_columns or tuple(name_columns(table, unused))
        middle = find_heading(headings.MIDDLE_NAMES, unused)
        if middle and len(shape.name_columns) == 2 and find_heading(headings.FAMILY_NAMES, name[1:]):
            name = (name[0], middle, name[1])
        further = sorted(column for column in unused if headings.is_other_name(column))
        fields["name_columns"] = name
        fields["further_names"] = tuple(dict.fromkeys([*shape.further_names, *further]))
        fields["type_column"] = shape.type_column or find_heading(headings.TYPES, unused)
    return shape.model_copy(update=fields)


def new_references(
    shape: TableShape, table: Table, columns: Collection[str], pending: PendingGraph
) -> dict[str, Reference]:
    """Return the foreign keys among some new columns: those whose heading names a table that has their ids."""
    prefixes = {own.space: own.prefix for own in pending.headings.tables if own.has_entities} | {
        shape.space: shape.prefix
    }
    found = {}
    for column in columns:
        space = shape.space if WITHIN_A_TABLE.fullmatch(words(column)) else table_named_by(column, list(prefixes))
        if space is None or column in (*shape.key, *shape.name_columns, *shape.references):
            continue
        reference = Reference(prefix=prefixes[space], is_foreign_key=True)
        ids = stored_ids(pending, table.path, column, each_value(table.cells[column]), reference)
        ids = ids[ids != ""]
        if len(ids) and ids.isin(pending.among(ids.unique())).mean() >= MIN_SHARE_WITH_HEADING:
            found[column] = reference
    return found


def with_options(shape: TableShape, table: Table, options: Columns, pending: PendingGraph) -> TableShape:
    """Return the shape with the names and the references that the user states for this update."""
    shapes = pending.headings.tables
    references = shape.references | dict.fromkeys(table.chosen(options.relations), ANY_TABLE)
    for wanted, target in options.foreign_keys.items():
        for column in table.chosen([wanted]):
            references.pop(column, None)
            if target:
                references[column] = _stated_reference(table, target, shapes)
    name = tuple(table.chosen(options.name_columns)) if shape.has_entities else ()
    if set(name) <= set(shape.name_columns):
        name = shape.name_columns
    elif shape.name_columns and not pending.given.is_whole:
        cause = f"the names of {pending.stored.name} are from {PART_SEPARATOR.join(shape.name_columns)}"
        raise InputError(table.path, None, f"{cause}, and only an update with --complete can change that")
    return shape.model_copy(update={"references": references, "name_columns": name})


def shape_of_layout(layout: Layout) -> TableShape | None:
    """Return the shape of edges or values that say themselves what their columns mean."""
    table = layout.table
    shape = TableShape(name=table.name, columns=tuple(table.columns))
    if isinstance(layout, Values):
        key: tuple[str, ...] = (layout.id, layout.attribute, layout.value)
        return shape.model_copy(update={"kind": "values", "key": key, "references": {layout.id: ANY_TABLE}})
    if not isinstance(layout, Edges):
        return None
    key = (layout.start, layout.end)
    fields = {
        "kind": "edges",
        "key": key,
        "references": dict.fromkeys(key, ANY_TABLE),
        "relation_column": layout.relation,
        "relation": layout.unnamed_relation or ("" if layout.relation else table.name),
    }
    return shape.model_copy(update=fields)


def shapes_from_headings(own: Headings, attributes: Collection[str], relations: Collection[str]) -> list[TableShape]:
    """Return a shape for each id of a graph whose tables are not remembered, with any name that it may have."""
    names = [tuple(name.split(PART_SEPARATOR)) for name in own.names if name not in NAMES] or [()]
    references = dict.fromkeys(relations, Reference(is_foreign_key=True))
    shapes = []
    for key in (tuple(text.split(PART_SEPARATOR)) for text in own.ids):
        for name in names:
            columns = (*key, *name, *own.further_names, *own.types, *attributes, *relations)
            shape = TableShape(
                columns=tuple(dict.fromkeys(columns)),
                key=key,
                name_columns=name,
                further_names=tuple(own.further_names),
                type_column=next(iter(own.types), None),
                references={column: reference for column, reference in references.items() if column not in key},
            )
            shapes.append(shape)
    return shapes


def placed_among_stored(shape: TableShape, table: Table, pending: PendingGraph) -> TableShape:
    """Return a shape that was made from headings, with the prefix and the type that the stored entities show."""
    ids = text_table(["id"], pending.stored.names().index)["id"]
    prefixes = ids.str.extract(r"^([^:]+:)")[0][~is_iri(ids)]
    spaces = [prefix[:-1] for prefix in prefixes.unique()] if len(prefixes) > 0 and not prefixes.hasnans else []
    key = table.cells[spellings(shape.key, table.columns)[shape.key[0]]]
    if len(spaces) < 2 or key.str.contains(":").all():
        is_type = pending.stored.with_values([TYPE], [table.name]) and not shape.type_column
        return shape.model_copy(update={"type": table.name if is_type else ""})
    called = [space for space in spaces if is_called_like(table.name, TableShape(name=space))]
    called = [space for space in called if folded(space) == folded(table.name)] or called
    if len(called) != 1:
        cause = f"this could continue the table {' or '.join(sorted(spaces))}; name it after one of them"
        raise InputError(table.path, None, cause)
    (space,) = called
    references = {}
    for column in shape.references:
        target = space if WITHIN_A_TABLE.fullmatch(words(column)) else table_named_by(column, spaces)
        references[column] = Reference(prefix=target and f"{target}:", is_foreign_key=True)
    return shape.model_copy(update={"prefix": f"{space}:", "type": space, "references": references})


def _stated_reference(table: Table, target: str, shapes: Sequence[TableShape]) -> Reference:
    """Return the reference to what the user wrote as TABLE or TABLE.COLUMN."""
    name, _, wanted = target.rpartition(".")
    tables = [shape for shape in shapes if shape.has_entities]
    for shape in tables:
        names = (shape.name.casefold(), shape.space.casefold())
        if target.casefold() in names:
            return Reference(prefix=shape.prefix, is_foreign_key=True)
        if name.casefold() in names and (column := spellings([wanted], shape.columns).get(wanted)):
            other = None if (column,) == shape.key else column
            by_name = other is not None and (other,) == shape.name_columns
            return Reference(prefix=shape.prefix, column=other, by_name=by_name, is_foreign_key=True)
    known = ", ".join(shape.name for shape in tables) or "none"
    raise InputError(table.path, None, f"--foreign-key names {target!r}, and the tables of entities are: {known}")
