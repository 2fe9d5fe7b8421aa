"""Files of nodes and of relationships, with the headers of `neo4j-admin database import`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from kgalign.core.errors import InputError
from kgalign.core.progress import log
from kgalign.core.settings import Columns
from kgalign.core.vocabulary import TYPE
from kgalign.readers.assemble import FACT_COLUMNS
from kgalign.readers.sources.grid import Grid
from kgalign.readers.sources.records import record_statements
from kgalign.readers.sources.statements import VALUE_COLUMNS, Statements, among, rows

_FIELD = re.compile(r"(?P<name>.*?)(?::(?P<kind>\w+)(?P<array>\[\])?(?:\((?P<space>[^()]*)\))?(?:\{.*\})?)?", re.DOTALL)
ENDS = ("START_ID", "END_ID")


class Field(NamedTuple):
    column: str
    name: str
    kind: str
    space: str
    array: bool


def _field(column: str) -> Field:
    found = _FIELD.fullmatch(column)
    assert found  # every part of the pattern is optional
    return Field(column, found["name"], (found["kind"] or "").upper(), found["space"] or "", bool(found["array"]))


def header_row(grid: Grid) -> int | None:
    kinds = ({_field(cell).kind for cell in cells if len(cell) < 200 and "//" not in cell} for cells in grid.top())
    return next((row for row, own in enumerate(kinds) if own & {"ID", *ENDS}), None)


def admin_statements(grids: Sequence[Grid], said: Columns) -> list[Statements]:
    """Where the files have several id spaces, an id begins with its own, as in Person:7."""
    headers = [
        (grid, row, list(map(_field, grid.rows[row][1]))) for grid in grids if (row := header_row(grid)) is not None
    ]
    spaces = {field.space for *_, fields in headers for field in fields if field.kind in ("ID", *ENDS)}
    nodes, edges = [], []
    for grid, row, fields in headers:
        special = {field.kind: field for field in fields if field.kind in ("ID", *ENDS, "TYPE")}
        if "ID" not in special and not set(ENDS) <= special.keys():
            raise InputError(grid.path, grid.rows[row][0], "relationships need the columns :START_ID and :END_ID")
        table = grid.under_header(row, tuple(field.column for field in special.values()))
        if table.empty:
            raise InputError(grid.path, None, "has no rows; the header must stand in the same file as its rows")
        cells = {
            kind: f"{field.space}:" * (len(spaces) > 1 and bool(field.space)) + table[field.column]
            for kind, field in special.items()
        }
        if "ID" in special:
            nodes.append(_nodes(grid, table, fields, cells["ID"], special["ID"].name, said))
            continue
        if properties := [field.name for field in fields if field.name and field.kind not in (*special, "IGNORE")]:
            log.warning("%s: the properties of relationships are not read (%s)", grid.path, ", ".join(properties))
        relation = cells.get("TYPE", grid.path.name.partition(".")[0])
        edges.append(Statements(grid.path, facts=rows(FACT_COLUMNS, cells["START_ID"], relation, cells["END_ID"])))
    if nodes:
        _check_ends(nodes, edges)
    return nodes + edges


def _nodes(grid: Grid, table: pd.DataFrame, fields: list[Field], ids: pd.Series, key: str, said: Columns) -> Statements:
    cells = [rows(VALUE_COLUMNS)]
    for field in fields:
        if field.kind != "IGNORE" and (name := TYPE if field.kind == "LABEL" else field.name):
            values = table[field.column]
            if field.array or field.kind == "LABEL":
                values = values.str.split(";").explode().str.strip()
            cells.append(rows(VALUE_COLUMNS, ids[values.index].array, name, values.array).set_axis(values.index))
    if (again := ids[~table.duplicated()].duplicated()).any():
        raise InputError(grid.path, again.idxmax(), f"another node has the id {ids[again.idxmax()]!r}")
    return record_statements(grid.path, pd.concat(cells), ids, key, said)


def _check_ends(nodes: list[Statements], edges: list[Statements]) -> None:
    ids = pd.concat([found.entities["id"] for found in nodes])
    for found in edges:
        for end in (found.facts["subject"], found.facts["object"]):
            if (unknown := ~among(end, ids)).any():
                raise InputError(found.path, unknown.idxmax(), f"no node has the id {end[unknown.idxmax()]!r}")
