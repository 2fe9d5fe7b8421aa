"""A graph's tables taken together, as a database exports them: entities, their details, and what joins them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from kgalign.data.results import Reading
from kgalign.data.settings import Columns
from kgalign.data.vocabulary import TYPE
from kgalign.io.sources import headings
from kgalign.io.sources.headings import is_numbering
from kgalign.io.sources.records import Roles, record_statements
from kgalign.io.sources.relational import keys, references
from kgalign.io.sources.relational.edges import edge_statements, value_statements
from kgalign.io.sources.relational.id_spaces import EntityTable, IdSpace, spaces_of
from kgalign.io.sources.relational.references import Target, table_named_by
from kgalign.io.sources.statements import VALUE_COLUMNS, Statements, rows
from kgalign.io.sources.tabular.layouts import Edges, Layout, Records, Values
from kgalign.io.tables.table import Table, each_value, find_heading, words

_OF_NAMES = re.compile(r"\b(alias|aliases|names|synonyms?|labels)\b")  # in the name of a table of further names


def related_statements(layouts: Sequence[Layout], options: Columns) -> list[Statements]:
    """Return what the tables say, with every reference as an id of the graph."""
    records = [layout for layout in layouts if isinstance(layout, Records)]
    names = [own.table.name for own in records]
    dependent = [own for own in records if _depends_on_others(own, names, options)]
    keyed = [_with_key(own, names, options) for own in records if own not in dependent]
    spaces = spaces_of(keyed)
    # A table whose columns only sounded like references has entities of its own after all.
    if mistaken := [
        own for own in dependent if not _references(own.table, own.table.filled_columns(), spaces, None, options)
    ]:
        dependent = [own for own in dependent if own not in mistaken]
        spaces = spaces_of([*keyed, *(_with_key(own, [], options) for own in mistaken)])

    found = [_read_entity_table(member, space, spaces, options) for space in spaces for member in space.members]
    found += [_read_dependent_table(own.table, spaces, options) for own in dependent]
    for layout in layouts:
        if isinstance(layout, Edges):
            targets = references.stated_targets(layout.table, spaces, options) | _own_nodes(layout, spaces)
            found.append(edge_statements(layout, partial(_entity_ids, layout.table, targets, spaces), _all_ids(spaces)))
        elif isinstance(layout, Values):
            targets = references.stated_targets(layout.table, spaces, options)
            found.append(value_statements(layout, partial(_entity_ids, layout.table, targets, spaces)))
    return found


def _foreign_headings(table: Table, names: Sequence[str], options: Columns) -> list[str]:
    """Return the columns that are called after another table, or that the user says point into one."""
    stated = table.chosen(column for column, target in options.foreign_keys.items() if target)
    denied = table.chosen(column for column, target in options.foreign_keys.items() if not target)
    by_heading = [own for own in table.columns if table_named_by(own, names) not in (None, table.name)]
    return [own for own in table.filled_columns() if own in stated or (own in by_heading and own not in denied)]


def _depends_on_others(records: Records, names: Sequence[str], options: Columns) -> bool:
    """Say whether a table has no entities of its own, and only joins or describes those of others."""
    table = records.table
    foreign = _foreign_headings(table, names, options)
    if records.key or table.chosen(options.id_columns) or not foreign:
        return False
    if _OF_NAMES.search(words(table.name)):
        return True
    first = table.columns[0]
    if first in foreign and table.is_unique(first) and table_named_by(first, [table.name]):
        return True  # such as customer_details, by customer_id
    rest = table.with_cells(table.cells[[column for column in table.filled_columns() if column not in foreign]])
    unique = [column for column in rest.columns if rest.is_unique(column) and words(column) not in headings.ROW_NUMBERS]
    has_id = first in unique or find_heading(headings.IDS, unique) is not None
    has_id |= any(is_numbering(column) and table_named_by(column, [table.name]) for column in rest.columns)
    return not has_id and keys.names_of(rest, rest.chosen(options.name_columns)) is None


def _with_key(records: Records, names: Sequence[str], options: Columns) -> EntityTable:
    table = records.table
    stated = records.key if records.whole_graph else tuple(table.chosen(options.id_columns))
    foreign = _foreign_headings(table, names, options)
    key = stated or keys.guess_key(table, foreign)
    records = replace(records, name=tuple(table.chosen(options.name_columns)) or records.name)
    ids, own_names = keys.ids_of(table, key), keys.names_of(table, records.name)
    if not stated:
        keys.check_rows_of_one_id(table, key, ids, own_names)
    return EntityTable(records, key, ids, own_names)


def _references(
    table: Table, columns: Sequence[str], spaces: Sequence[IdSpace], own: IdSpace | None, options: Columns
) -> dict[str, Target]:
    """Return the stated foreign keys and those found among `columns`, in the order of the table's columns."""
    stated = references.stated_targets(table, spaces, options)
    found = stated | references.foreign_keys(table, [column for column in columns if column not in stated], spaces, own)
    return {column: target for column in table.columns if (target := found.get(column))}


def _read_entity_table(member: EntityTable, space: IdSpace, spaces: Sequence[IdSpace], options: Columns) -> Statements:
    records, table = member.records, member.records.table
    # The parts of a composite key may well be foreign keys.
    settled = [*records.name, *(member.key if len(member.key) == 1 else ())]
    columns = [] if records.whole_graph else [own for own in table.filled_columns() if own not in settled]
    targets = _references(
        table, [own for own in columns if words(own) not in headings.NAMES + headings.TYPES], spaces, space, options
    )
    ids = space.prefix + member.ids
    found = _read_rows(table, ids, Roles(member.key, records.name, (), table.types), targets, spaces, options)
    notes = [*records.notes]
    if space.type:
        found.values = pd.concat([found.values, rows(VALUE_COLUMNS, ids, TYPE, space.type)])
        notes.append(f"of the type {space.type}")
    if space.prefix:
        notes.append(f"ids begin with {space.prefix}")
    if several := member.ids[member.ids.duplicated()].nunique():
        notes.append(f"ids with several rows: {several:,}")
    if len(spaces) > 1 and (unplaced := [own for own in columns if is_numbering(own) and own not in targets]):
        notes.append(f"no table found for {', '.join(unplaced)}")
    return _with_notes(found, notes)


def _read_rows(
    table: Table, ids: pd.Series, roles: Roles, targets: dict[str, Target], spaces: Sequence[IdSpace], options: Columns
) -> Statements:
    """Return what a table's rows say of the entities with these `ids`."""
    ends, notes = {}, []
    for column, target in targets.items():
        values = target.cleaned(each_value(table.cells[column]))
        ends[column] = target.ids(values)
        missing = values[~target.has(values)].nunique()
        notes.append(f"{column} points into {target}" + (f" ({missing:,} of its ids have no row)" if missing else ""))
    for column in table.chosen(options.relations):
        if column not in ends:
            ends[column] = references.end_ids(table.path, column, each_value(table.cells[column]), spaces)
            notes.append(f"{column} points to entities")
    plain = table.values([column for column in table.columns if column not in ends])
    cells = pd.concat([plain, *(values.to_frame("value").assign(attribute=column) for column, values in ends.items())])
    cells = cells.assign(id=ids[cells.index].array)
    found = record_statements(table.path, cells, ids, replace(roles, relations=list(ends)))
    for column in table.repeated.intersection(found.names["attribute"].head(1)):
        if not headings.is_other_name(column):
            table.refuse_repeated(column)
    return _with_notes(found, notes)


def _read_dependent_table(table: Table, spaces: Sequence[IdSpace], options: Columns) -> Statements:
    """Read a table with two foreign keys as edges, and a table with one as more about the entities it points to."""
    targets = _references(table, table.filled_columns(), spaces, None, options)
    (start, first), *others = targets.items()
    for column, target in list(targets.items())[:2]:
        cleaned = target.cleaned(table.cells[column]).reindex(table.cells.index, fill_value="")
        table = table.with_cells(table.cells.assign(**{column: cleaned}))
    is_whole = (table.cells[list(targets)[:2]] != "").all(axis=1)
    if others and is_whole.mean() >= 0.5 and not (others[1:] and table.is_unique(start)):
        end, second = others[0]
        notes = [f"joins {first} to {second}"]
        if not is_whole.all():
            notes.append(f"rows left out for lack of an end: {(~is_whole).sum():,}")
        relation = find_heading(headings.SURE_RELATIONS, table.filled_columns())
        edges = Edges(table.with_cells(table.cells[is_whole]), start, end, relation, table.name, notes=tuple(notes))
        return edge_statements(edges, partial(_entity_ids, table, targets, spaces), _all_ids(spaces))
    ids = first.ids(table.single(start))
    rest = table.cells.drop(columns=[start, *filter(None, [find_heading(headings.IDS, table.columns)])])
    plain = table.with_cells(rest.drop(columns=[column for column, _ in others]))
    # Its names are further ones, and its types those of its rows, such as phones, and not those of the entities.
    name = keys.name_columns(plain)
    renamed = {name[0]: "alias"} if len(name) == 1 and "alias" not in rest else {}
    renamed |= {column: f"{table.name} {column}" for column in plain.columns if words(column) in headings.TYPES}
    found = _read_rows(
        table.with_cells(rest.rename(columns=renamed)), ids, Roles(types=table.types), dict(others), spaces, options
    )
    notes = [f"of {first}, by {start}", *(f"{column} points into {target}" for column, target in others)]
    return replace(found, readings=[Reading(table.path.name, "values", tuple(notes))])


def _all_ids(spaces: Sequence[IdSpace]) -> pd.Series:
    return pd.concat([pd.Series(dtype="str"), *(space.ids for space in spaces)])


def _own_nodes(edges: Edges, spaces: Sequence[IdSpace]) -> dict[str, Target]:
    own = [
        space
        for space in spaces
        for member in space.members
        if edges.nodes and member.records.table is edges.nodes.table
    ]
    return dict.fromkeys([edges.start, edges.end], Target(own[0])) if own else {}


def _entity_ids(
    table: Table, targets: Mapping[str, Target | None], spaces: Sequence[IdSpace], column: str, values: pd.Series
) -> pd.Series:
    target = targets.get(column)
    return target.ids(values) if target else references.end_ids(table.path, column, values, spaces)


def _with_notes(found: Statements, notes: Sequence[str]) -> Statements:
    (reading,) = found.readings
    return replace(found, readings=[reading._replace(notes=(*reading.notes, *notes))])
