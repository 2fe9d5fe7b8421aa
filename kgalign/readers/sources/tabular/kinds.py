"""What a table is: entities, triples or edges. This is the one place that decides, by header and values together."""

from collections.abc import Sequence

import pandas as pd

from kgalign.core.errors import InputError
from kgalign.core.settings import Columns
from kgalign.core.value_types import DATE, DATETIME, FLOAT, INTEGER, type_of_texts
from kgalign.readers.assemble import FACT_COLUMNS
from kgalign.readers.delimited import shape
from kgalign.readers.grid import Grid, filled
from kgalign.readers.sources import headings
from kgalign.readers.sources.headings import end_columns, is_numbering
from kgalign.readers.sources.records import name_fields
from kgalign.readers.sources.statements import among
from kgalign.readers.sources.tabular import headers
from kgalign.readers.sources.tabular.layouts import Edges, Layout, Records, Values
from kgalign.readers.table import Table, called, each_value, words

FEW = 20  # rows; in more, a relation would come twice
SAMPLE = 5000  # rows that show what a column holds
DIRECTIONS = {"directed", "undirected", "mixed", "mutual", ""}  # what Gephi puts in its column Type
_ANY_ENDS = headings.SURE_ENDS + headings.POSSIBLE_ENDS
_MIXED_ENDS = tuple((start, end) for start, _ in _ANY_ENDS for end in (*(end for _, end in _ANY_ENDS), "value"))


def table_of(grid: Grid, said: Columns) -> Table:
    """Return the table below its header. Facts that have no header get the headings subject, relation and object."""
    if not grid.rows:
        raise InputError(grid.path, None, "the file is empty")
    if (row := headers.known_header(grid, said)) is not None:
        return grid.under_header(row)
    stated = said.kind_of(grid.name)
    if stated != "entities" and (facts := _facts_without_header(grid, stated)) is not None:
        return facts
    if (row := headers.likely_header(grid)) is not None:
        return grid.under_header(row)
    row = headers.first_full_row(grid)
    if headers.looks_like_data(grid, row):
        cause = "this looks like data; a table needs a header, unless it has just the columns of triples or edges"
        raise InputError(grid.path, grid.line(row), cause)
    return grid.under_header(row)


def layouts_of(tables: Sequence[Table], said: Columns) -> list[Layout]:
    """Decide what each table holds. Those that cannot be edges tell which ids an edge could have."""
    plain = [table for table in tables if table.columns and not end_columns(table.columns, _ANY_ENDS)]
    keys = [table.cells[called(headings.IDS, table.columns) or table.columns[0]] for table in plain]
    ids = pd.concat([pd.Series(dtype="str"), *keys])
    return [_layout(table, said, ids) for table in tables]


def _facts_without_header(grid: Grid, stated: str | None) -> Table | None:
    width = max(map(filled, grid.top))
    if width not in (2, 3):
        return None
    start = next(row for row, cells in enumerate(grid.top) if filled(cells) > 1)
    first = (grid.top[start] + [""])[:width]
    rest = [[cell.strip() for cell in cells[:width]] for _, cells in grid.rows[start + 1 :] if len(cells) >= width]
    rest = [cells for cells in rest if cells != first]
    subjects, middles, objects = ({cells[place] for cells in rest} for place in (0, 1, width - 1))
    ends_recur = not {first[0], first[-1]}.isdisjoint(subjects | objects)
    is_chained = not subjects.isdisjoint(objects)
    if width == 2:
        is_edge = ends_recur and (is_chained or first[0] in objects or first[1] in subjects or stated == "edges")
        return grid.without_header(start, ("source", "target")) if is_edge else None

    # In a table of entities each row has an id of its own, and mostly a value of its own in the second column.
    has_own_ids = len(subjects) == len(rest) and not is_chained
    like_entities = has_own_ids and len(rest) > 2 and 2 * len(middles) > len(rest) + 1
    like_a_fact = first[1] in middles or not rest or (ends_recur and not like_entities)
    if stated == "triples" or like_a_fact:
        return grid.without_header(start, FACT_COLUMNS)
    if stated or like_entities or headers.likely_header(grid) is not None:
        return None
    if len(subjects) == len(rest) > FEW or _stands_out(first, rest) or words(first[0]).endswith(" id"):
        return None
    advice = "say --table-kind GRAPH=triples or GRAPH=entities, or name its columns with --edge-columns"
    raise InputError(grid.path, grid.line(start), f"cannot tell whether this is a header or a fact; {advice}")


def _stands_out(first: list[str], rest: list[list[str]]) -> bool:
    """Say whether, in some column, all cells but the first are written alike, as they are below a heading."""

    def style(cell: str) -> tuple[bool, ...]:
        return *shape(cell), cell[:1].isupper(), cell.isupper()

    below = [{style(cell) for cell in column} for column in zip(*rest, strict=True)]
    return any(len(styles) == 1 and style(cell) not in styles for cell, styles in zip(first, below, strict=True))


def _layout(table: Table, said: Columns, ids: pd.Series) -> Layout:
    stated, columns = said.kind_of(table.name), table.columns
    if stated == "entities":
        return Records(table)
    if said.edges and len(chosen := table.chosen(said.edges)) == len(said.edges):
        return Edges(table, chosen[0], chosen[1], chosen[2] if chosen[2:] else _relation_column(table))
    owner, attribute, value = (called(own, columns) for own in (["id", "entity"], ["attribute"], ["value"]))
    if owner and attribute and value:
        return Values(table, owner, attribute, value)
    relation = _relation_column(table)
    ends = end_columns(columns, _ANY_ENDS)
    if not ends and relation and len(columns) == 3:
        ends = end_columns(columns, _MIXED_ENDS)
    if stated:
        return Edges(table, *ends, relation) if ends else _by_position(table, stated)
    # Beside a table of nodes, the id column that the user named may be the edges' own.
    if not ends or (table.chosen(said.id_columns) and ids.empty):
        return Records(table)
    edges = Edges(table, *ends, relation)
    return edges if _holds_edges(edges, ids) else Records(table)


def _by_position(table: Table, stated: str) -> Edges:
    columns = [column for column in table.columns if words(column) not in headings.IDS]
    if stated == "triples" and len(columns) == 3:
        return Edges(table, columns[0], columns[2], columns[1])
    relation = _relation_column(table)
    ends = [column for column in columns if column != relation]
    if stated == "triples" or len(ends) < 2:
        raise InputError(table.path, table.header_line, "cannot tell which columns are the ends; use --edge-columns")
    return Edges(table, ends[0], ends[1], relation)


def _relation_column(table: Table) -> str | None:
    columns = table.filled_columns()
    kind = called(["type"], columns)
    if kind and set(table.cells[kind].str.lower().unique()) <= DIRECTIONS:
        columns.remove(kind)
    if sure := called(headings.SURE_RELATIONS, columns):
        return sure
    possible = called(headings.POSSIBLE_RELATIONS, columns)
    # A label that each edge has to itself describes it, and is no relation.
    rows = len(table.cells)
    is_between_nodes = bool(end_columns(columns, (("node1", "node2"),)))
    return (
        possible
        if possible and (is_between_nodes or rows <= FEW or 2 * table.cells[possible].nunique() <= rows)
        else None
    )


def _holds_edges(edges: Edges, ids: pd.Series) -> bool:
    """Say whether a table with headings such as `start` and `end` holds edges, or entities that have such values."""
    table = edges.table
    sure_ends = end_columns(table.columns, headings.SURE_ENDS) == (edges.start, edges.end)
    relation = words(edges.relation or "")
    if sure_ends and (relation in ("relation", "predicate") or words(edges.start) == "node1"):
        return True
    starts, ends = table.cells[edges.start], table.cells[edges.end]
    if table.cells.empty:
        return True
    if not (_could_be_ids(starts) and (_could_be_ids(ends) or (sure_ends and edges.relation))):
        return False
    others = [column for column in table.filled_columns() if column not in (edges.start, edges.end)]
    name = name_fields({column: each_value(table.cells[column]) for column in others if words(column) != "label"})
    first = table.columns[0]
    key = next(
        (column for column in others if table.is_unique(column) and (is_numbering(column) or column == first)), None
    )
    key = None if key == edges.relation and sure_ends else key
    is_named = bool(name) and table.cells[name].drop_duplicates().shape[0] > 0.9 * len(table.cells)
    if is_named and (key or not sure_ends):
        return False
    if among(pd.concat([starts, ends]), ids).mean() >= 0.9:
        return True
    if not sure_ends and _is_range(starts, ends):
        return False
    if key is None:
        return True

    # From here on each row has an id of its own, as an entity has, and as Gephi gives an edge.
    is_chained = among(ends, starts).any()
    is_connected = is_chained or not (starts.is_unique and ends.is_unique)
    usual = {*headings.EDGE_PROPERTIES, *headings.SURE_RELATIONS, *headings.POSSIBLE_RELATIONS}
    only_usual = all(is_numbering(column) or words(column) in usual for column in others)
    if (sure_ends and is_chained) or (only_usual and (is_connected or (sure_ends and len(others) > 1))):
        return True
    if not is_connected or not (sure_ends or is_chained):
        return False
    cause = f"cannot tell whether a row is an entity, or an edge from {edges.start} to {edges.end}"
    raise InputError(table.path, table.header_line, f"{cause}; say --table-kind GRAPH=entities or GRAPH=edges")


def _could_be_ids(cells: pd.Series) -> bool:
    """Say whether most rows have a value here, and that is no date, time of day, measurement or sentence."""
    sample = cells.head(SAMPLE)
    values = sample[sample != ""]
    if 2 * len(values) <= len(sample) or type_of_texts(values) in (DATE, DATETIME, FLOAT):
        return False
    is_time = values.str.fullmatch(r"(?i)[0-9]{1,4}([:/.\-][0-9]{1,4}){1,2}([ T][0-9:]+)? ?([ap]m)?")
    return bool((is_time | (values.str.count(" ") > 10)).mean() < 0.5)


def _is_range(starts: pd.Series, ends: pd.Series) -> bool:
    """Say whether two columns are the bounds of something, such as years or pages."""
    both = (starts != "") & (ends != "")
    if type_of_texts(pd.concat([starts[both], ends[both]])) != INTEGER:
        return False
    low, high = (pd.to_numeric(cells[both], errors="coerce") for cells in (starts, ends))
    # The nodes of an edge list are counted from 0 or 1, and its edges may all be written in rising order.
    return not (low > high).any() and low.min() > 1
