"""What a table is: entities, triples or edges. This is the one place that decides, by header and values together."""

import re
from collections.abc import Sequence

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.settings import Columns
from kgalign.io.assemble import FACT_COLUMNS
from kgalign.io.sources import headings
from kgalign.io.sources.headings import end_columns, is_numbering
from kgalign.io.sources.records import name_fields
from kgalign.io.sources.statements import among
from kgalign.io.sources.tabular import header_row as headers
from kgalign.io.sources.tabular.layouts import Edges, Layout, Records, Values
from kgalign.io.tables.delimited import shape
from kgalign.io.tables.grid import Grid, filled
from kgalign.io.tables.table import Table, each_value, find_heading, words
from kgalign.text.value_types import DATE, DATETIME, FLOAT, INTEGER, type_of_texts

MAX_SMALL_TABLE_ROWS = 20  # rows; in more, a relation would come twice
SAMPLE = 5000  # rows that show what a column holds
DIRECTIONS = {"directed", "undirected", "mixed", "mutual", ""}  # what Gephi puts in its column Type
_WEIGHT = re.compile(r"-?\d*\.?\d+([eE][+-]?\d+)?|\{.*\}")  # networkx writes a dict of them
_ANY_ENDS = headings.SURE_ENDS + headings.POSSIBLE_ENDS
_MIXED_ENDS = tuple((start, end) for start, _ in _ANY_ENDS for end in (*(end for _, end in _ANY_ENDS), "value"))


def table_of(grid: Grid, options: Columns) -> Table:
    """Return the table below its header. Facts that have no header get the headings subject, relation and object."""
    if not grid.rows:
        raise InputError(grid.path, None, "the file is empty")
    if (row := headers.known_header(grid, options)) is not None:
        return grid.under_header(row)
    stated = options.kind_of(grid.name)
    if stated != "entities" and (facts := _facts_without_header(grid, stated)) is not None:
        return facts
    if (row := headers.likely_header(grid)) is not None:
        return grid.under_header(row)
    row = headers.first_full_row(grid)
    if not stated and headers.looks_like_data(grid, row):
        cause = "this looks like data; a table needs a header, unless it has just the columns of triples or edges"
        raise InputError(grid.path, grid.line(row), f"{cause}. If it is one, say --table-kind GRAPH=entities")
    return grid.under_header(row)


def layouts_of(tables: Sequence[Table], options: Columns) -> list[Layout]:
    """Decide what each table holds. Those that cannot be edges tell which ids an edge could have."""
    plain = [table for table in tables if table.columns and not end_columns(table.columns, _ANY_ENDS)]
    keys = [table.cells[find_heading(headings.IDS, table.columns) or table.columns[0]] for table in plain]
    ids = pd.concat([pd.Series(dtype="str"), *keys])
    return [_layout(table, options, ids) for table in tables]


def _facts_without_header(grid: Grid, stated: str | None) -> Table | None:
    """Return a table of two or three columns whose first row is a fact, and None if that row is a header."""
    width = max(map(filled, grid.top))
    if width not in (2, 3):
        return None
    start = next(row for row, cells in enumerate(grid.top) if filled(cells) > 1)
    first = (grid.top[start] + [""])[:width]
    rest = [[cell.strip() for cell in cells[:width]] for _, cells in grid.rows[start + 1 :] if len(cells) >= width]
    rest = [cells for cells in rest if cells != first]
    columns = _bare_pairs(first, rest, stated) if width == 2 else _bare_triples(first, rest, stated)
    if columns is not None:
        return grid.without_header(start, columns) if columns else None
    is_header = headers.likely_header(grid) is not None or _stands_out(first, rest) or words(first[0]).endswith(" id")
    if stated or is_header:
        return None
    advice = "say --table-kind GRAPH=entities, GRAPH=triples or GRAPH=edges, or name its columns with --edge-columns"
    raise InputError(
        grid.path, grid.line(start), f"cannot tell whether this is a header or a fact, or of which kind; {advice}"
    )


def _bare_pairs(first: list[str], rest: list[list[str]], stated: str | None) -> tuple[str, ...] | None:
    """Return the headings for an edge list, none if the first row is a header, and None if that is unclear."""
    starts, ends = ({cells[place] for cells in rest} for place in (0, 1))
    is_chained = not (starts | {first[0]}).isdisjoint(ends | {first[1]})
    if not (starts | ends).isdisjoint(first):
        return ("source", "target") if is_chained or stated == "edges" else ()
    if stated == "edges" and not _stands_out(first, rest):
        return "source", "target"
    return None if is_chained else ()


def _bare_triples(first: list[str], rest: list[list[str]], stated: str | None) -> tuple[str, ...] | None:
    """Return the headings for triples or weighted edges, none below a header, and None if that is unclear."""
    subjects, middles, objects = ({cells[place] for cells in rest} for place in range(3))
    if stated == "triples":
        return FACT_COLUMNS
    has_weights = all(map(_WEIGHT.fullmatch, {first[2], *objects}))
    if has_weights and (
        stated == "edges" or first[1].isdigit() or not {first[1], *middles}.isdisjoint({first[0], *subjects})
    ):
        if stated == "edges" or not all(map(str.isdigit, {first[2], *objects})):
            return "source", "target", "weight"
        # Numbered triples have far fewer relations than objects.
        if len(middles) > len(objects):
            return None
    # The relation may come last, after both ends.
    if not middles.isdisjoint(subjects) and objects.isdisjoint(subjects) and len(middles) > len(objects):
        if stated == "edges" and first[2] in objects:
            return "source", "target", "relation"
        return None
    # In a table of entities each row has an id of its own, and mostly a value of its own in the second column.
    has_own_ids = len(subjects) == len(rest)
    like_entities = has_own_ids and subjects.isdisjoint(objects) and len(rest) > 2 and 2 * len(middles) > len(rest) + 1
    ends_recur = not (subjects | objects).isdisjoint({first[0], first[2]})
    if first[1] in middles or not rest or (ends_recur and not like_entities):
        return FACT_COLUMNS
    return () if like_entities or (has_own_ids and len(rest) > MAX_SMALL_TABLE_ROWS) else None


def _stands_out(first: list[str], rest: list[list[str]]) -> bool:
    """Say whether, in some column, all cells but the first are written alike, as they are below a heading."""

    def style(cell: str) -> tuple[bool, ...]:
        return *shape(cell), cell[:1].isupper(), cell.isupper()

    below = [{style(cells[place]) for cells in rest} for place in range(len(first))]
    return any(len(styles) == 1 and style(cell) not in styles for cell, styles in zip(first, below, strict=True))


def _layout(table: Table, options: Columns, ids: pd.Series) -> Layout:
    stated, columns = options.kind_of(table.name), table.columns
    if stated == "entities":
        return Records(table)
    if options.edges and len(chosen := table.chosen(options.edges)) == len(options.edges):
        return Edges(table, chosen[0], chosen[1], chosen[2] if chosen[2:] else _relation_column(table))
    owner, attribute, value = (find_heading(own, columns) for own in (["id", "entity"], ["attribute"], ["value"]))
    if owner and attribute and value:
        return Values(table, owner, attribute, value)
    relation = _relation_column(table)
    ends = end_columns(columns, _ANY_ENDS)
    if not ends and relation and len(columns) == 3:
        ends = end_columns(columns, _MIXED_ENDS)
    if stated:
        return Edges(_with_whole_ids(table, ends), *ends, relation) if ends else _by_position(table, stated)
    # Beside a table of nodes, the id column that the user named may be the edges' own.
    if not ends or (table.chosen(options.id_columns) and ids.empty):
        return Records(table)
    edges = Edges(_with_whole_ids(table, ends), *ends, relation)
    return edges if _holds_edges(edges, ids) else Records(table)


def _with_whole_ids(table: Table, ends: Sequence[str]) -> Table:
    """Take the ".0" off ends that all have it, as pandas writes ids that it once held as floats."""
    floats = [column for column in ends if table.cells[column].str.fullmatch(r"(\d+\.0)?").all()]
    return table.with_cells(table.cells.assign(**{end: table.cells[end].str.removesuffix(".0") for end in floats}))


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
    kind = find_heading(["type"], columns)
    if kind and set(table.cells[kind].str.lower().unique()) <= DIRECTIONS:
        columns.remove(kind)
    if sure := find_heading(headings.SURE_RELATIONS, columns):
        return sure
    possible = find_heading(headings.POSSIBLE_RELATIONS, columns)
    # A label that each edge has to itself describes it, and is no relation.
    rows = len(table.cells)
    is_kgtk = end_columns(columns, (("node1", "node2"),)) is not None
    if possible and (is_kgtk or rows <= MAX_SMALL_TABLE_ROWS or 2 * table.cells[possible].nunique() <= rows):
        return possible
    return None


def _holds_edges(edges: Edges, ids: pd.Series) -> bool:
    """Say whether a table with headings such as `start` and `end` holds edges, or entities that have such values."""
    table = edges.table
    starts, ends = table.cells[edges.start], table.cells[edges.end]
    others = [column for column in table.filled_columns() if column not in (edges.start, edges.end)]
    sure_ends = end_columns(table.columns, headings.SURE_ENDS) == (edges.start, edges.end)
    is_chained = bool(among(ends, starts).any())
    key = _own_key(edges, others)

    # subject, predicate, object; or Cytoscape's SUID, name, interaction, source, target
    if sure_ends and (
        words(edges.relation or "") in ("relation", "predicate", "interaction") or words(edges.start) == "node1"
    ):
        return True
    # code, type, start, end, with dates. The objects of triples may be anything.
    if not _could_be_ids(starts) or not (_could_be_ids(ends) or (sure_ends and edges.relation)):
        return False
    # id, name, from, to, with a name for each route
    if _has_own_names(table, others) and (key or not sure_ends):
        return False
    # from, to, with nothing else, or with the ids of another table
    if not others or among(pd.concat([starts, ends]), ids).mean() >= 0.9:
        return True
    # king, from, to, with years
    if not sure_ends and _is_range(starts, ends):
        return False
    if key is None:
        return True

    # Each row has an id of its own, as an entity has, and as Gephi gives an edge.
    is_connected = is_chained or not (starts.is_unique and ends.is_unique)
    usual = {*headings.EDGE_PROPERTIES, *headings.SURE_RELATIONS, *headings.POSSIBLE_RELATIONS}
    only_usual = all(is_numbering(column) or words(column) in usual for column in others)
    # Id, Source, Target, Label, Weight
    like_gephi = sure_ends and words(edges.start) == "source" and len(others) > 1
    if (sure_ends and is_chained) or (only_usual and (is_connected or like_gephi)):
        return True
    # id, source, target, with a text and its translation
    if not is_connected or not (sure_ends or is_chained):
        return False
    cause = f"cannot tell whether a row is an entity, or an edge from {edges.start} to {edges.end}"
    raise InputError(table.path, table.header_line, f"{cause}; say --table-kind GRAPH=entities or GRAPH=edges")


def _own_key(edges: Edges, others: Sequence[str]) -> str | None:
    """Return a column that could be each row's own id."""
    table = edges.table
    candidates = [column for column in others if is_numbering(column) or column == table.columns[0]]
    return next((column for column in candidates if column != edges.relation and table.is_unique(column)), None)


def _has_own_names(table: Table, others: Sequence[str]) -> bool:
    name = name_fields({column: each_value(table.cells[column]) for column in others if words(column) != "label"})
    return bool(name) and len(table.cells[name].drop_duplicates()) > 0.9 * len(table.cells)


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
