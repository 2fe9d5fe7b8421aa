"""Finding the header of a table whose columns are not known beforehand."""

from kgalign.data.errors import InputError
from kgalign.data.settings import Columns
from kgalign.io.assemble import FACT_COLUMNS
from kgalign.io.sources import headings
from kgalign.io.sources.tools import neo4j_admin as admin
from kgalign.io.tables.delimited import shape
from kgalign.io.tables.grid import Grid, filled
from kgalign.io.tables.table import words

LONG_FORMS = ({*FACT_COLUMNS}, {"id", "attribute", "value"}, {"entity", "attribute", "value"})


def known_header(grid: Grid, options: Columns) -> int | None:
    """Return the row that has headings which kgalign knows, or which the user named. Titles may stand above it."""
    spelled = [set(map(words, cells)) for cells in grid.top]
    for row in range(len(grid.top)):
        if any(form <= spelled[row] for form in LONG_FORMS):
            return row
    stated = {words(text) for column in options.named() for text in (column, column.partition(".")[2])} - {""}
    candidates = _wide_rows(grid)
    first = grid.top[candidates[0]]
    if words(first[0]) in headings.IDS and filled(first) == max(map(filled, grid.top)):
        return candidates[0]
    for row in candidates:
        cells = grid.top[row]
        has_ends = headings.end_columns(cells, headings.SURE_ENDS + headings.POSSIBLE_ENDS)
        if _is_widest_so_far(grid, row) and (has_ends or stated & spelled[row] or admin.is_admin(cells)):
            return row
    return None


def likely_header(grid: Grid) -> int | None:
    """Return the first wide row that names an id or a name. Below a row as wide as itself it must name both."""
    known = {*headings.IDS, *headings.NAMES}
    for row in _wide_rows(grid):
        needed = 1 if _is_widest_so_far(grid, row) else 2
        if len(known & set(map(words, grid.top[row]))) >= needed:
            return row
    return None


def first_full_row(grid: Grid) -> int:
    """Return the row that is the header if the table has one, whatever its headings."""
    widest = max(map(filled, grid.top))
    if widest == 1:
        advice = "for a list of entities below a heading, say --id-column GRAPH=HEADING and --name-column GRAPH=HEADING"
        raise InputError(grid.path, grid.line(0), f"one column, with no tab, comma, semicolon or | in it; {advice}")
    # A table that was saved with its index has no heading for the first column.
    return next(row for row, cells in enumerate(grid.top) if filled(cells) + (not cells[0] and widest > 2) >= widest)


def looks_like_data(grid: Grid, row: int) -> bool:
    """Say whether a row has a cell that comes again in its column, or begins with a code and is like the next."""
    header, *body = grid.top[row:]
    repeated = any(a == b != "" for cells in body if cells != header for a, b in zip(header, cells, strict=False))
    like_next = not body or all(shape(a) == shape(b) for a, b in zip(header, body[0], strict=False) if a and b)
    return repeated or header[0][:1].isdigit() or (like_next and any(map(str.isdigit, header[0])))


def _wide_rows(grid: Grid) -> list[int]:
    """Return the first few rows that are too wide for a title."""
    widths = list(map(filled, grid.top))
    return [row for row, width in enumerate(widths) if 2 * width > max(widths)][:3]


def _is_widest_so_far(grid: Grid, row: int) -> bool:
    return filled(grid.top[row]) > max(map(filled, grid.top[:row]), default=0)
