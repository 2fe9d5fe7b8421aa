"""The options that name a graph's sources, and say how to read the columns of its tables."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

import kgalign
from kgalign.cli.options import assignments, lists

if TYPE_CHECKING:
    from kgalign.data.settings import Columns

TABLE_KINDS = ("entities", "triples", "edges")
COLUMN = "GRAPH=COLUMN"
# Each option has its metavar, what parses it, and its help.
OPTIONS = {
    "table_kind": ("GRAPH=[TABLE:]KIND", lists, "entities, triples or edges."),
    "id_column": (COLUMN, lists, "The column or property of ids."),
    "name_column": (COLUMN, lists, "The column of names, or of a part of them."),
    "edge_columns": ("GRAPH=FROM,TO[,RELATION]", assignments, "The columns of a table of edges."),
    "foreign_key": ("GRAPH=COLUMN:TABLE", lists, "The table that a column points into."),
    "relation_column": (COLUMN, lists, "A column that holds entities' ids."),
}


def sources(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    """Parse a repeated NAME=SOURCE."""
    parsed = lists(context, parameter, values)
    if empty := [graph for graph, given in parsed.items() if "" in given]:
        raise click.BadParameter(f"no source follows {empty[0]}=")
    return parsed


def column_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the OPTIONS. It gets them all, by graph, as its argument `columns`."""

    @wraps(command)
    def with_columns(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in OPTIONS}
        command(columns={graph: _columns(given, graph) for option in given.values() for graph in option}, **arguments)

    decorated: Callable[..., None] = with_columns
    for name, (metavar, parse, text) in reversed(OPTIONS.items()):
        option = click.option(f"--{name.replace('_', '-')}", metavar=metavar, multiple=True, callback=parse, help=text)
        decorated = option(decorated)
    return decorated


def _columns(given: dict[str, dict[str, Any]], graph: str) -> "Columns":
    return kgalign.Columns.checked(
        id=given["id_column"].get(graph),
        name=given["name_column"].get(graph),
        relations=given["relation_column"].get(graph, ()),
        foreign_keys=_foreign_keys(given["foreign_key"].get(graph, [])),
        kind=_kinds(given["table_kind"].get(graph, [])),
        edges=_edge_columns(given["edge_columns"][graph]) if graph in given["edge_columns"] else None,
    )


def _split_at_last_colon(text: str) -> tuple[str, str]:
    before, _, after = text.rpartition(":")
    return before, after


def _foreign_keys(given: list[str]) -> dict[str, str]:
    if wrong := [text for text in given if ":" not in text]:
        raise click.BadParameter(f"{wrong[0]!r} is not COLUMN:TABLE", param_hint="--foreign-key")
    return dict(map(_split_at_last_colon, given))


def _kinds(given: list[str]) -> dict[str, str]:
    """Return the kind of each table that is named, and under "" that of all others."""
    kinds = dict(map(_split_at_last_colon, given))
    if wrong := [kind for kind in kinds.values() if kind not in TABLE_KINDS]:
        raise click.BadParameter(f"{wrong[0]!r} is none of {', '.join(TABLE_KINDS)}", param_hint="--table-kind")
    return kinds


def _edge_columns(given: str) -> list[str]:
    columns = given.split(",")
    if len(columns) not in (2, 3):
        raise click.BadParameter(f"{given!r} is not FROM,TO or FROM,TO,RELATION", param_hint="--edge-columns")
    return columns
