"""What a table is: entities, triples or edges. This is the one place that decides, by header and values together."""

from collections.abc import Sequence

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.settings import Columns
from kgalign.io.ids import among, without_point_zero
from kgalign.io.sources import headings
from kgalign.io.sources.headings import end_columns, is_id_heading
from kgalign.io.sources.name_fields import name_columns
from kgalign.io.sources.tabular.layouts import Edges, Layout, Records, Values
from kgalign.io.tables.table import Table, find_heading, words
from kgalign.text.value_types import DATE, DATETIME, FLOAT, INTEGER, type_of_texts

MAX_SMALL_TABLE_ROWS = 20  # In a longer table of facts, some relation would come twice.
SAMPLE_ROWS = 5000
MIN_ROWS_PER_RELATION = 2
MIN_KNOWN_END_SHARE = 0.9  # A table holds edges if this share of its ends are ids of other tables.
MIN_DISTINCT_NAME_SHARE = 0.9
MAX_SPACES_IN_ID = 10  # A cell with more is a sentence.
DIRECTIONS = {"directed", "undirected", "mixed", "mutual", ""}  # Gephi puts these in its column Type.

_ANY_ENDS = headings.SURE_ENDS + headings.POSSIBLE_ENDS
_MIXED_ENDS = tuple((start, end) for start, _ in _ANY_ENDS for end in (*(end for _, end in _ANY_ENDS), "value"))


def layouts_of(tables: Sequence[Table], options: Columns) -> list[Layout]:
    """Decide what each table holds. Those that cannot be edges tell which ids an edge could have."""
    plain = [table for table in tables if table.columns and not end_columns(table.columns, _ANY_ENDS)]
    keys = [table.cells[find_heading(headings.IDS, table.columns) or table.columns[0]] for table in plain]
    ids = pd.concat([pd.Series(dtype="str"), *keys])
    return [_layout(table, options, ids) for table in tables]


def _layout(table: Table, options: Columns, ids: pd.Series) -> Layout:
    """Decide what one table holds. `ids` are those of the graph's tables that are surely of entities."""
    stated = options.kind_of(table.name)
    columns = table.columns
    if stated == "entities":
        return Records(table)
    chosen = table.chosen(options.edges or ())
    if options.edges and len(chosen) == len(options.edges):
        start, end, *stated_relation = chosen
        return Edges(table, start, end, stated_relation[0] if stated_relation else _relation_column(table))
    owner = find_heading(["id", "entity"], columns)
    attribute = find_heading(["attribute"], columns)
    value = find_heading(["value"], columns)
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
    """Take the ".0" off a column of ends in which every filled cell has it."""
    for end in ends:
        cells = table.cells[end]
        whole = without_point_zero(cells)
        if ((whole != cells) | (cells == "")).all():
            table = table.with_cells(table.cells.assign(**{end: whole}))
    return table


def _by_position(table: Table, stated: str) -> Edges:
    """Take the ends from the first columns, as the user says that these are facts and no heading names an end."""
    columns = [column for column in table.columns if words(column) not in headings.IDS]
    if stated == "triples" and len(columns) == 3:
        return Edges(table, columns[0], columns[2], columns[1])
    relation = _relation_column(table)
    ends = [column for column in columns if column != relation]
    if stated == "triples" or len(ends) < 2:
        raise InputError(table.path, table.header_line, "cannot tell which columns are the ends; use --edge-columns")
    return Edges(table, ends[0], ends[1], relation)


def _relation_column(table: Table) -> str | None:
    """Return the column that would name each row's relation, if the table holds facts."""
    columns = list(table.filled_columns)
    type_column = find_heading(["type"], columns)
    if type_column and set(table.cells[type_column].str.lower().unique()) <= DIRECTIONS:
        columns.remove(type_column)
    if sure := find_heading(headings.SURE_RELATIONS, columns):
        return sure
    possible = find_heading(headings.POSSIBLE_RELATIONS, columns)
    row_count = len(table.cells)
    is_kgtk = end_columns(columns, (("node1", "node2"),)) is not None
    if possible is None or is_kgtk or row_count <= MAX_SMALL_TABLE_ROWS:
        return possible
    # A label that each edge has to itself describes it, and is no relation.
    return possible if row_count >= MIN_ROWS_PER_RELATION * table.cells[possible].nunique() else None


def _holds_edges(edges: Edges, ids: pd.Series) -> bool:
    """Say whether a table with headings such as `start` and `end` holds edges, or entities that have such values."""
    table = edges.table
    starts = table.cells[edges.start]
    ends = table.cells[edges.end]
    others = [column for column in table.filled_columns if column not in (edges.start, edges.end)]
    sure_ends = end_columns(table.columns, headings.SURE_ENDS) == (edges.start, edges.end)
    is_chained = bool(among(ends, starts).any())
    key = _own_key(edges, others)

    # Triples are headed "subject, predicate, object", and Cytoscape's edges "SUID, name, interaction, source, target".
    if sure_ends and (
        words(edges.relation or "") in ("relation", "predicate", "interaction") or words(edges.start) == "node1"
    ):
        return True
    # In "code, type, start, end" the ends may be dates. Only the objects of triples may be anything.
    if not _could_be_ids(starts) or not (_could_be_ids(ends) or (sure_ends and edges.relation)):
        return False
    # In "id, name, from, to", each row is a route with a name of its own.
    if _has_own_names(table, others) and (key or not sure_ends):
        return False
    # The columns "from, to" are edges if they stand alone, or hold the ids of another table.
    if not others or among(pd.concat([starts, ends]), ids).mean() >= MIN_KNOWN_END_SHARE:
        return True
    # In "king, from, to" they are years.
    if not sure_ends and _is_range(starts, ends):
        return False
    if key is None:
        return True

    # Each row has an id of its own, as an entity has, and as Gephi gives an edge.
    is_connected = is_chained or not (starts.is_unique and ends.is_unique)
    usual = {*headings.EDGE_PROPERTIES, *headings.SURE_RELATIONS, *headings.POSSIBLE_RELATIONS}
    only_usual = all(is_id_heading(column) or words(column) in usual for column in others)
    # Gephi writes "Id, Source, Target, Label, Weight".
    like_gephi = sure_ends and words(edges.start) == "source" and len(others) > 1
    if (sure_ends and is_chained) or (only_usual and (is_connected or like_gephi)):
        return True
    # In "id, source, target" the ends may be a text and its translation.
    if not is_connected or not (sure_ends or is_chained):
        return False
    cause = f"cannot tell whether a row is an entity, or an edge from {edges.start} to {edges.end}"
    raise InputError(table.path, table.header_line, f"{cause}; say --table-kind GRAPH=entities or GRAPH=edges")


def _own_key(edges: Edges, others: Sequence[str]) -> str | None:
    """Return a column that could be each row's own id."""
    table = edges.table
    candidates = [column for column in others if is_id_heading(column) or column == table.columns[0]]
    return next((column for column in candidates if column != edges.relation and table.is_unique(column)), None)


def _has_own_names(table: Table, others: Sequence[str]) -> bool:
    """Say whether nearly every row has a name to itself. A `label` does not count, as an edge may have one."""
    name = name_columns(table, [column for column in others if words(column) != "label"])
    return bool(name) and len(table.cells[name].drop_duplicates()) > MIN_DISTINCT_NAME_SHARE * len(table.cells)


def _could_be_ids(cells: pd.Series) -> bool:
    """Say whether most rows have a value here, and that is no date, time of day, measurement or sentence."""
    sample = cells.head(SAMPLE_ROWS)
    values = sample[sample != ""]
    if len(values) <= len(sample) / 2 or type_of_texts(values) in (DATE, DATETIME, FLOAT):
        return False
    is_time = values.str.fullmatch(r"(?i)[0-9]{1,4}([:/.\-][0-9]{1,4}){1,2}([ T][0-9:]+)? ?([ap]m)?")
    is_sentence = values.str.count(" ") > MAX_SPACES_IN_ID
    return bool((is_time | is_sentence).sum() < len(values) / 2)


def _is_range(starts: pd.Series, ends: pd.Series) -> bool:
    """Say whether two columns are the bounds of something, such as years or pages."""
    both = (starts != "") & (ends != "")
    if type_of_texts(pd.concat([starts[both], ends[both]])) != INTEGER:
        return False
    low = pd.to_numeric(starts[both], errors="coerce")
    high = pd.to_numeric(ends[both], errors="coerce")
    # The nodes of an edge list are counted from 0 or 1, and its edges may all be written in rising order.
    return not (low > high).any() and low.min() > 1
