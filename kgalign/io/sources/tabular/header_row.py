"""Finding the header of a table whose columns are not known beforehand."""

from kgalign.data.errors import InputError
from kgalign.data.settings import Columns
from kgalign.io.parts import FACT_COLUMNS
from kgalign.io.sources import headings
from kgalign.io.sources.tabular.headerless import FirstRow
from kgalign.io.sources.tools import neo4j_admin
from kgalign.io.tables.grid import Grid, count_filled, shape
from kgalign.io.tables.table import Table, words

LONG_FORMS = ({*FACT_COLUMNS}, {"id", "attribute", "value"}, {"entity", "attribute", "value"})
MAX_HEADER_CANDIDATES = 3


def table_of(grid: Grid, options: Columns) -> Table:
    """Return the table below its header. Facts that have no header get the headings subject, relation and object."""
    if not grid.rows:
        raise InputError(grid.path, None, "the file is empty")
    row = _known_header(grid, options)
    if row is not None:
        return grid.under_header(row)
    stated = options.kind_of(grid.name)
    facts = None if stated == "entities" else _facts_without_header(grid, stated)
    if facts is not None:
        return facts
    row = _likely_header(grid)
    if row is not None:
        return grid.under_header(row)
    row = _first_full_row(grid)
    if not stated and _looks_like_data(grid, row):
        cause = "this looks like data; a table needs a header, unless it has just the columns of triples or edges"
        raise InputError(grid.path, grid.line(row), f"{cause}. If it is one, say --table-kind GRAPH=entities")
    return grid.under_header(row)


def _facts_without_header(grid: Grid, stated: str | None) -> Table | None:
    """Return a table of two or three columns whose first row is a fact, and None if that row is a header."""
    width = max(map(count_filled, grid.top))
    if width not in (2, 3):
        return None
    start = next(row for row, cells in enumerate(grid.top) if count_filled(cells) > 1)
    first_row = FirstRow.of(grid, start, width)
    columns = first_row.columns(stated)
    if columns:
        return grid.without_header(start, columns)
    if columns is not None or stated or _likely_header(grid) is not None:
        return None
    if first_row.stands_out() or words(first_row.cells[0]).endswith(" id"):
        return None
    cause = "cannot tell whether this is a header or a fact, or of which kind"
    advice = "say --table-kind GRAPH=entities, GRAPH=triples or GRAPH=edges, or name its columns with --edge-columns"
    raise InputError(grid.path, grid.line(start), f"{cause}; {advice}")


def _known_header(grid: Grid, options: Columns) -> int | None:
    """Return the row that has headings which kgalign knows, or which the user named. Titles may stand above it."""
    spelled = [set(map(words, cells)) for cells in grid.top]
    for row in range(len(grid.top)):
        if any(form <= spelled[row] for form in LONG_FORMS):
            return row
    stated = {words(text) for column in options.named() for text in (column, column.partition(".")[2])} - {""}
    candidates = _wide_rows(grid)
    first = grid.top[candidates[0]]
    if words(first[0]) in headings.IDS and count_filled(first) == max(map(count_filled, grid.top)):
        return candidates[0]
    for row in candidates:
        cells = grid.top[row]
        has_ends = headings.end_columns(cells, headings.SURE_ENDS + headings.POSSIBLE_ENDS)
        if _is_widest_so_far(grid, row) and (has_ends or stated & spelled[row] or neo4j_admin.is_admin(cells)):
            return row
    return None


def _likely_header(grid: Grid) -> int | None:
    """Return the first wide row that names an id or a name. Below a row as wide as itself it must name both."""
    known = {*headings.IDS, *headings.NAMES}
    for row in _wide_rows(grid):
        needed = 1 if _is_widest_so_far(grid, row) else 2
        if len(known & set(map(words, grid.top[row]))) >= needed:
            return row
    return None


def _first_full_row(grid: Grid) -> int:
    """Return the row that is the header if the table has one, whatever its headings."""
    widest = max(map(count_filled, grid.top))
    if widest == 1:
        advice = "for a list of entities below a heading, say --id-column GRAPH=HEADING and --name-column GRAPH=HEADING"
        raise InputError(grid.path, grid.line(0), f"one column, with no tab, comma, semicolon or | in it; {advice}")

    def is_full(cells: list[str]) -> bool:
        # A table that was saved with its index has no heading for the first column.
        lacks_index_heading = not cells[0] and widest > 2
        return count_filled(cells) >= (widest - 1 if lacks_index_heading else widest)

    return next(row for row, cells in enumerate(grid.top) if is_full(cells))


def _looks_like_data(grid: Grid, row: int) -> bool:
    """Say whether a row has a cell that comes again in its column, or begins with a code and is like the next."""
    header, *body = grid.top[row:]
    repeated = any(a == b != "" for cells in body if cells != header for a, b in zip(header, cells, strict=False))
    like_next = not body or all(shape(a) == shape(b) for a, b in zip(header, body[0], strict=False) if a and b)
    return repeated or header[0][:1].isdigit() or (like_next and any(map(str.isdigit, header[0])))


def _wide_rows(grid: Grid) -> list[int]:
    """Return the first few rows that are too wide for a title."""
    widths = list(map(count_filled, grid.top))
    return [row for row, width in enumerate(widths) if width > max(widths) / 2][:MAX_HEADER_CANDIDATES]


def _is_widest_so_far(grid: Grid, row: int) -> bool:
    return count_filled(grid.top[row]) > max(map(count_filled, grid.top[:row]), default=0)
