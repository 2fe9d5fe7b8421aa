"""Files of nodes and of relationships, with the headers of `neo4j-admin database import`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.merged import OWN_PREFIX
from kgalign.data.results import Reading
from kgalign.data.settings import Columns
from kgalign.data.table_shapes import Reference, TableShape
from kgalign.data.vocabulary import TYPE
from kgalign.io.ids import among
from kgalign.io.parts import FACT_COLUMNS, VALUE_COLUMNS
from kgalign.io.sources.records import Roles, record_statements
from kgalign.io.sources.relational.keys import BETWEEN_PARTS, ids_of
from kgalign.io.sources.relational.remembering import with_shape
from kgalign.io.sources.statements import Statements, text_table
from kgalign.io.sources.tabular.layouts import Edges, Layout, Records
from kgalign.io.tables.table import VALUE_SEPARATOR, Table, each_value, named_columns
from kgalign.text.value_types import BOOLEAN, DATE, DATETIME, FLOAT, INTEGER, TEXT

_FIELD = re.compile(r"(?P<name>.*?)(?::(?P<kind>\w+)(?P<array>\[\])?(?:\((?P<space>[^()]*)\))?(?:\{.*\})?)?", re.DOTALL)
ENDS = ("START_ID", "END_ID")
RELATION = ":TYPE"
USUAL_DELIMITER = ";"  # This stands between the items of an array.
RARE_DELIMITER = "\x1f"  # `merge` takes this one if an item holds the usual one.
ARGUMENTS = "import.args"  # `merge` lists the importer's arguments in this file.
TYPES = dict.fromkeys(["INT", "LONG", "SHORT", "BYTE"], INTEGER) | dict.fromkeys(["FLOAT", "DOUBLE"], FLOAT)
TYPES |= {"BOOLEAN": BOOLEAN, "DATE": DATE, "DATETIME": DATETIME, "LOCALDATETIME": DATETIME, "STRING": TEXT}


class Field(NamedTuple):
    """A column, with the parts of its heading name:KIND[](space)."""

    column: str
    name: str
    kind: str
    space: str
    array: bool


def is_admin(headings: Sequence[str]) -> bool:
    """Say whether a heading marks an id or an end. A prefixed name such as dc:id does not."""
    return any(
        re.search(r":(START_|END_)?ID\b|(?i:^:(START_|END_)?ID\b|:(START_|END_)?ID\()", text) for text in headings
    )


def admin_statements(tables: Sequence[Table], options: Columns) -> list[Statements]:
    """Read the files together. Where they have several id spaces, an id begins with its own, as in Person:7."""
    fields = [list(map(_field, table.columns)) for table in tables]
    spaces = {field.space for own in fields for field in own if field.kind in ("ID", *ENDS)}
    with_space = len(spaces) > 1
    nodes = []
    edges = []
    for table, own in zip(tables, fields, strict=True):
        kinds = {field.kind for field in own}
        if "ID" not in kinds:
            _check_ends(table, own)
        if table.cells.empty:
            raise InputError(table.path, None, "has no rows; the header must stand in the same file as its rows")
        if "ID" in kinds:
            found = _nodes(table, own, _ids(table, own, "ID", with_space), options)
            columns = tuple(dict.fromkeys([*found.shapes[0].key, *filter(None, map(_attribute, own))]))
            space = _space(own, "ID")
            prefix = f"{space}:" if with_space and space else ""
            nodes.append(with_shape(found, name=table.name, columns=columns, prefix=prefix, space=space))
        else:
            starts = _ids(table, own, "START_ID", with_space)
            ends = _ids(table, own, "END_ID", with_space)
            edges.append(_edges(table, own, starts, ends))
    if nodes and edges:
        _find_ends(nodes, edges)
    return nodes + edges


def plain_layout(table: Table, prefixes: Collection[str] = ()) -> Layout:
    """Return a file as a table with a column for each property. An end gets its space's prefix, if among `prefixes`."""
    fields = list(map(_field, table.columns))
    values, types = _properties(table, fields)
    cells = {
        str(name): own.groupby(level=0).agg(VALUE_SEPARATOR.join) if own.index.has_duplicates else own
        for name, own in values.groupby("attribute", sort=False)["value"]
    }
    nothing = pd.Series("", table.cells.index, "str")
    cells = {name: nothing for name in map(_attribute, fields) if name} | cells
    key = {field.name or field.column: table.cells[field.column] for field in fields if field.kind == "ID"}
    cells |= {name: own.str.replace(VALUE_SEPARATOR, BETWEEN_PARTS, regex=False) for name, own in key.items()}
    relation = next((field.column for field in fields if field.kind == "TYPE" and not key), None)
    if not key:
        _check_ends(table, fields)
        cells |= {f":{end}": _ids(table, fields, end, f"{_space(fields, end)}:" in prefixes) for end in ENDS}
    if relation:
        cells[RELATION] = table.cells[relation]
    plain = replace(table, cells=pd.DataFrame(cells, table.cells.index).fillna(""), types=types, repeated=frozenset())
    if key:
        return Records(plain, tuple(key), whole_graph=True)
    return Edges(plain, f":{ENDS[0]}", f":{ENDS[1]}", RELATION if relation else None)


def _check_ends(table: Table, fields: list[Field]) -> None:
    if not set(ENDS) <= {field.kind for field in fields}:
        raise InputError(table.path, table.header_line, "relationships need the columns :START_ID and :END_ID")


def _space(fields: list[Field], kind: str) -> str:
    return next(field.space for field in fields if field.kind == kind)


def _attribute(field: Field) -> str:
    """Return the attribute that a column holds, or "" for one that holds none or only `merge`'s provenance."""
    name = TYPE if field.kind == "LABEL" else field.name
    return "" if name.startswith(OWN_PREFIX) or field.kind in ("IGNORE", "TYPE", "VECTOR", *ENDS) else name


def _field(column: str) -> Field:
    found = _FIELD.fullmatch(column)
    assert found  # Every part of the pattern is optional.
    return Field(column, found["name"], (found["kind"] or "").upper(), found["space"] or "", bool(found["array"]))


def _ids(table: Table, fields: list[Field], kind: str, with_space: bool) -> pd.Series:
    """Return the ids in the column of this kind. Several such columns make one id together."""
    id_fields = [field for field in fields if field.kind == kind]
    columns = [field.column for field in id_fields]
    # The parts of an id may all have one heading, and are then the values of one cell.
    cells = {column: table.cells[column].str.replace(VALUE_SEPARATOR, BETWEEN_PARTS, regex=False) for column in columns}
    ids = ids_of(replace(table, cells=pd.DataFrame(cells), repeated=frozenset()), columns)
    space = id_fields[0].space
    return f"{space}:" + ids if with_space and space else ids


def _properties(table: Table, fields: list[Field]) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return each `attribute` and `value` by line number, and the stated types. `merge`'s provenance is left out."""
    tables = [table.values([])]
    types: dict[str, str] = {}
    arrays = [field for field in fields if field.array or field.kind == "LABEL"]
    has_rare_delimiter = any(table.cells[field.column].str.contains(RARE_DELIMITER).any() for field in arrays)
    delimiter = RARE_DELIMITER if has_rare_delimiter else USUAL_DELIMITER
    for field in fields:
        if name := _attribute(field):
            cells = table.cells[field.column]
            if field in arrays:
                cells = cells.str.replace(delimiter, VALUE_SEPARATOR, regex=False)
            tables.append(each_value(cells).to_frame("value").assign(attribute=name))
            if field.kind in TYPES:
                types[name] = TYPES[field.kind]
    return pd.concat(tables), types


def _nodes(table: Table, fields: list[Field], ids: pd.Series, options: Columns) -> Statements:
    is_repeated = ids[~table.cells.duplicated()].duplicated()
    if is_repeated.any():
        raise InputError(table.path, is_repeated.idxmax(), f"another node has the id {ids[is_repeated.idxmax()]!r}")
    values, types = _properties(table, fields)
    names = [field.name for field in fields]
    name = named_columns(options.name_columns, table.name, names)
    relations = named_columns(options.relations, table.name, names)
    key = [field.name or field.column for field in fields if field.kind == "ID"]
    cells = values.assign(id=ids[values.index].array)[list(VALUE_COLUMNS)]
    found = record_statements(table.path, cells, ids, Roles(key, name, relations, types))
    return with_shape(found, references=dict.fromkeys(relations, Reference()))


def _edges(table: Table, fields: list[Field], starts: pd.Series, ends: pd.Series) -> Statements:
    column = next((field.column for field in fields if field.kind == "TYPE"), None)
    relations = table.single(column) if column else table.name
    values, types = _properties(table, fields)
    notes = [f"relation from {column}" if column else f"all of the relation {table.name}"]
    if len(values):
        notes.append(f"properties: {', '.join(values['attribute'].unique())}")
    facts = text_table(FACT_COLUMNS, starts, relations, ends)
    key = tuple(f":{end}" for end in ENDS)
    shape = TableShape(
        name=table.name,
        kind="edges",
        columns=(*key, *([RELATION] if column else []), *filter(None, map(_attribute, fields))),
        key=key,
        relation_column=RELATION if column else None,
        relation=table.name,
        has_parallel_edges=bool(len(values) and facts.duplicated().any()),
    )
    return Statements(
        table.path,
        facts=facts,
        shapes=[shape],
        fact_properties=values,
        types={("fact", attribute): stated for attribute, stated in types.items()},
        readings=[Reading(table.path.name, "edges", tuple(notes))],
    )


def _find_ends(nodes: list[Statements], edges: list[Statements]) -> None:
    """Check that each end is a node. One column may hold the parts of a composite id run together."""
    ids = pd.concat([found.entities["id"] for found in nodes]).drop_duplicates()
    composite = ids[ids.str.contains(BETWEEN_PARTS, regex=False)]
    run_together = composite.set_axis(composite.str.replace(BETWEEN_PARTS, "", regex=False))
    run_together = run_together[~run_together.index.duplicated(keep=False)]
    for found in edges:
        for column in ("subject", "object"):
            ends = found.facts[column]
            if len(run_together):
                ends = ends.where(among(ends, ids), ends.map(run_together).fillna(ends))
                found.facts[column] = ends
            unknown = ~among(ends, ids)
            if unknown.any():
                raise InputError(found.path, unknown.idxmax(), f"no node has the id {ends[unknown.idxmax()]!r}")
