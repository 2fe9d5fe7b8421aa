"""A graph's tables taken together, as a database exports them: entities, their details, and what joins them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from kgalign.data.settings import Columns
from kgalign.io.sources import headings
from kgalign.io.sources.headings import is_id_heading
from kgalign.io.sources.name_fields import name_columns
from kgalign.io.sources.relational import keys
from kgalign.io.sources.relational.id_spaces import EntityTable, spaces_of
from kgalign.io.sources.relational.references import table_named_by
from kgalign.io.sources.relational.schema import Schema
from kgalign.io.sources.statements import Statements
from kgalign.io.sources.tabular.layouts import Edges, Layout, Records, Values
from kgalign.io.tables.table import Table, find_heading, words

_TABLE_OF_NAMES = re.compile(r"\b(alias|aliases|names|synonyms?|labels)\b")


def related_statements(layouts: Sequence[Layout], options: Columns) -> list[Statements]:
    """Return what the tables say, with every reference as an id of the graph."""
    schema, dependent = _find_schema([layout for layout in layouts if isinstance(layout, Records)], options)
    found = [schema.read_entities(member, space) for space in schema.spaces for member in space.members]
    found += [schema.read_dependent(records.table) for records in dependent]
    for layout in layouts:
        if isinstance(layout, Edges):
            found.append(schema.read_edges(layout))
        elif isinstance(layout, Values):
            found.append(schema.read_values(layout))
    return found


def _find_schema(all_records: Sequence[Records], options: Columns) -> tuple[Schema, list[Records]]:
    """Return the schema of the tables that have entities of their own, and the tables that only depend on those."""
    table_names = [records.table.name for records in all_records]
    entity_tables = []
    dependent = []
    for records in all_records:
        foreign = _foreign_headings(records.table, table_names, options)
        if _depends_on_others(records, foreign, options):
            dependent.append(records)
        else:
            entity_tables.append(_with_key(records, foreign, options))
    schema = Schema(spaces_of(entity_tables), options)
    # A table whose columns only sounded like references has entities of its own after all.
    independent = [records for records in dependent if not schema.targets(records.table, records.table.filled_columns)]
    if not independent:
        return schema, dependent
    for records in independent:
        entity_tables.append(_with_key(records, _foreign_headings(records.table, [], options), options))
    return Schema(spaces_of(entity_tables), options), [records for records in dependent if records not in independent]


def _foreign_headings(table: Table, table_names: Sequence[str], options: Columns) -> list[str]:
    """Return the columns that are called after another table, or that the user says point into one."""
    stated = table.chosen(column for column, target in options.foreign_keys.items() if target)
    denied = table.chosen(column for column, target in options.foreign_keys.items() if not target)

    def is_foreign(column: str) -> bool:
        names_another_table = table_named_by(column, table_names) not in (None, table.name)
        return column in stated or (names_another_table and column not in denied)

    return list(filter(is_foreign, table.filled_columns))


def _depends_on_others(records: Records, foreign: Sequence[str], options: Columns) -> bool:
    """Say whether a table has no entities of its own, and only joins or describes those of others."""
    table = records.table
    if records.key or table.chosen(options.id_columns) or not foreign:
        return False
    if _TABLE_OF_NAMES.search(words(table.name)):
        return True
    first = table.columns[0]
    if first in foreign and table.is_unique(first) and table_named_by(first, [table.name]):
        return True  # An example is customer_details, whose key is customer_id.
    rest = [column for column in table.filled_columns if column not in foreign]
    unique = [column for column in rest if table.is_unique(column) and words(column) not in headings.ROW_NUMBERS]
    has_id = first in unique or find_heading(headings.IDS, unique) is not None
    has_id |= any(is_id_heading(column) and table_named_by(column, [table.name]) for column in rest)
    has_stated_name = not set(rest).isdisjoint(table.chosen(options.name_columns))
    return not (has_id or has_stated_name or name_columns(table, rest))


def _with_key(records: Records, foreign: Sequence[str], options: Columns) -> EntityTable:
    table = records.table
    stated_key = records.key if records.whole_graph else tuple(table.chosen(options.id_columns))
    key = stated_key or keys.guess_key(table, foreign)
    records = replace(records, name=tuple(table.chosen(options.name_columns)) or records.name)
    name = records.name or name_columns(table, table.filled_columns)
    ids = keys.ids_of(table, key)
    names = keys.names_of(table, name)
    if not stated_key:
        keys.check_rows_of_one_id(table, key, ids, names)
    return EntityTable(records, key, ids, names, name)
