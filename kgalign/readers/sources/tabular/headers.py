"""Finding the header of a table whose columns are not known beforehand."""

from kgalign.core.errors import InputError
from kgalign.core.settings import Columns
from kgalign.readers.assemble import FACT_COLUMNS
from kgalign.readers.grid import Grid, filled
from kgalign.readers.sources import headings
from kgalign.readers.sources.tabular import admin
from kgalign.readers.table import words

LONG_FORMS = ({*FACT_COLUMNS}, {"id", "attribute", "value"}, {"entity", "attribute", "value"})


def known_header(grid: Grid, said: Columns) -> int | None:
    """Return the row that has headings which kgalign knows, or which the user named. Titles may stand above it."""
    spelled = [set(map(words, cells)) for cells in grid.top]
    for row, cells in enumerate(grid.top):
        if admin.is_admin(cells) or any(form <= spelled[row] for form in LONG_FORMS):
            return row
    widths = list(map(filled, grid.top))
    too_wide_for_a_title = [row for row, width in enumerate(widths) if 2 * width > max(widths)][:3]
    first = too_wide_for_a_title[0]
    stated = {words(text) for column in said.named() for text in (column, column.partition(".")[2])} - {""}
    if words(grid.top[first][0]) in headings.IDS and widths[first] == max(widths):
        return first
    for row in too_wide_for_a_title:
        has_ends = headings.end_columns(grid.top[row], headings.SURE_ENDS + headings.POSSIBLE_ENDS)
        if widths[row] > max(widths[:row], default=0) and (has_ends or stated & spelled[row]):
            return row
    return None


def likely_header(grid: Grid) -> int | None:
    """Return the first wide row that names an id or a name. Below a row as wide as itself it must name both."""
    known, widths = {*headings.IDS, *headings.NAMES}, list(map(filled, grid.top))
    for row in [row for row, width in enumerate(widths) if 2 * width > max(widths)][:3]:
        if len(known & set(map(words, grid.top[row]))) > (max(widths[:row], default=0) >= widths[row]):
            return row
    return None


def first_full_row(grid: Grid) -> int:
    """Return the row that is the header if the table has one, whatever its headings."""
    widest = max(map(filled, grid.top))
    if widest == 1:
        raise InputError(grid.path, grid.line(0), "one column; expected triples, or a table with a header")
    # A table that was saved with its index has no heading for the first column.
    return next(row for row, cells in enumerate(grid.top) if filled(cells) + (not cells[0] and widest > 2) >= widest)


def looks_like_data(grid: Grid, row: int) -> bool:
    """Say whether a row begins with a number, or has a cell that comes again in its column."""
    header, *body = grid.top[row:]
    repeated = any(a == b != "" for cells in body if cells != header for a, b in zip(header, cells, strict=False))
    return repeated or any(map(str.isdigit, header[0]))
