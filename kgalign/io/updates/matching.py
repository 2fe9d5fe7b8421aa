"""Which of a graph's remembered tables a new table continues. Headings count alike in any letter case and order."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from kgalign.data.errors import InMemory, InputError
from kgalign.data.progress import log
from kgalign.data.table_shapes import TableShape
from kgalign.io.sources import headings
from kgalign.io.sources.relational.id_spaces import name_stem
from kgalign.io.tables.arrow import UNNAMED_INDEX
from kgalign.io.tables.grid import Grid, count_filled
from kgalign.io.tables.table import Table, words

MAX_LISTED_COLUMNS = 12
Spellings = dict[str, str]
"""The remembered heading for each heading of a new table."""


class UnknownTableError(InputError):
    """None of a graph's tables can be continued by this one."""


def folded(heading: str) -> str:
    """Return a heading as it is compared, so that FirstName, first_name and FIRSTNAME are one."""
    return words(heading).replace(" ", "") or heading


def spellings(columns: Collection[str], remembered: Collection[str]) -> Spellings:
    """Return the remembered heading for each of `columns` that has one. No two columns get the same."""
    found = {column: column for column in columns if column in remembered}
    for fold in (str.casefold, folded):
        free = {fold(own): own for own in remembered if own not in found.values()}
        for column in columns:
            if column not in found and fold(column) in free:
                found[column] = free.pop(fold(column))
    return found


def respelled(table: Table, new: Spellings) -> Table:
    """Return the table under other headings."""
    if all(column == heading for column, heading in new.items()):
        return table
    return replace(
        table,
        cells=table.cells.rename(columns=new),
        types={new.get(column, column): stated for column, stated in table.types.items()},
        repeated=frozenset(new.get(column, column) for column in table.repeated),
        given_lines={new.get(column, column): lines for column, lines in table.given_lines.items()},
    )


def shared_count(columns: Collection[str], shape: TableShape) -> int:
    return len(spellings(columns, shape.columns))


def can_read(columns: Collection[str], shape: TableShape) -> bool:
    """Say whether these columns include all that a row of this shape needs."""
    return bool(shape.key) and len(spellings(columns, shape.required)) == len(shape.required)


def is_called_like(name: str, shape: TableShape) -> bool:
    """Say whether a table's name has the remembered one in it, as people_2031 and new-people have."""
    remembered = words(name_stem(shape.name) or shape.name)
    return f" {remembered} " in f" {words(name)} " or folded(name_stem(name)) == folded(remembered)


def best_shapes(name: str, columns: Collection[str], shapes: Sequence[TableShape]) -> list[TableShape]:
    """Return the shapes that fit a table best: by its name, and then by its columns."""

    def fit(shape: TableShape) -> tuple[bool, bool, int, int, bool]:
        shared = shared_count(columns, shape)
        is_called = is_called_like(name, shape)
        name_length = len(name_stem(shape.name)) if is_called else 0
        return folded(name) == folded(shape.name), is_called, shared, name_length, shared == len(shape.columns)

    fits = list(map(fit, shapes))
    return [shape for shape, own in zip(shapes, fits, strict=True) if own == max(fits)]


def is_unnamed(table: Table) -> bool:
    """Say whether a table is a frame that was given without a name, and so is only called after its graph."""
    return isinstance(table.path, InMemory) and table.path.parent == Path()


def matching_shape(table: Table, shapes: Sequence[TableShape]) -> TableShape | None:
    """Return the shape that can read the table and fits it best. It is an error if several would read it otherwise."""
    readable = [shape for shape in shapes if can_read(table.columns, shape)]
    if is_unnamed(table):
        readable = best_shapes("", table.columns, readable)
    best = best_shapes(table.name, table.columns, readable)
    best = [shape for shape in best if _has_prefix_of(table, shape)] or best
    if count_distinct(best) > 1:
        names = " or ".join(sorted(shape.name for shape in best))
        cause = f"by its columns this could continue the table {names}"
        example = f", as in {{{best[0].name!r}: frame}}" if is_unnamed(table) else ""
        raise InputError(table.path, None, f"{cause}; name it after one of them{example}")
    return best[0] if best else None


def count_distinct(shapes: Iterable[TableShape]) -> int:
    """Return in how many ways these shapes would read a row."""
    return len({(shape.kind, shape.space, "" if shape.relation_column else shape.relation) for shape in shapes})


def _has_prefix_of(table: Table, shape: TableShape) -> bool:
    """Say whether all the ids of a table that `shape` can read say that they are of its entities."""
    column = next(iter(spellings(table.columns, shape.key[:1])))
    return bool(shape.has_entities and shape.prefix and table.cells[column].str.startswith(shape.prefix).all())


def check_unnamed_match(table: Table, shape: TableShape, shapes: Sequence[TableShape]) -> None:
    """Say which table is continued by one that is not called after it. Refuse one that may be a new table."""
    if not shape.name or is_called_like(table.name, shape):
        return
    index = (UNNAMED_INDEX.format(0), *headings.ROW_NUMBERS)
    new = [own for own in table.columns if own not in (*shape.columns, *index) and words(own) not in index]
    if new and count_distinct(shapes) > 1:
        cause = f"is not called after {shape.name}, which fits it best, and has columns that it lacks: {listed(new)}"
        example = f", as in {{{shape.name!r}: frame}}" if is_unnamed(table) else ""
        advice = f"if it continues {shape.name}, name it after that{example}; a new table takes --complete or an ingest"
        raise UnknownTableError(table.path, None, f"{cause}; {advice}")
    log.info("%s continues the table %s, by its columns", table.path.name, shape.name)


def unreadable(path: Path, graph: str, columns: Collection[str], shapes: Sequence[TableShape]) -> InputError:
    """Return the error for a table that none of the shapes can read."""
    nearest = max(shapes, key=lambda shape: shared_count(columns, shape), default=None)
    if nearest is None or not shared_count(columns, nearest):
        known = listed(column for shape in shapes for column in shape.columns)
        has = f"whose columns are {known}" if known else "which came from no table"
        return UnknownTableError(path, None, f"shares no column with {graph}, {has}")
    lacking = [column for column in nearest.required if column not in spellings(columns, nearest.required).values()]
    if not lacking:
        cause = f"rows of id, attribute and value need the whole id of {nearest.name} in one column, headed id"
        return UnknownTableError(path, None, cause)
    advice = "; if another column holds the ids, name it with --id-column" if nearest.has_entities else ""
    return UnknownTableError(
        path, None, f"has no column {listed(lacking)}, which each row of {nearest.name} needs{advice}"
    )


def listed(columns: Iterable[str]) -> str:
    return ", ".join(list(dict.fromkeys(columns))[:MAX_LISTED_COLUMNS])


def header_row(grid: Grid, known: Collection[str]) -> int | None:
    """Return the first of the top rows that have most of the `known` headings, or None if none has any."""
    wanted = set(map(folded, known))
    counts = [len(wanted.intersection(map(folded, cells))) for cells in grid.top]
    return counts.index(max(counts)) if any(counts) else None


def remembered_table(grid: Grid, shapes: Sequence[TableShape]) -> Table | None:
    """Return the table below a header that a shape can read, or the rows of facts that never had a header."""
    rows = [row for row, cells in enumerate(grid.top) if any(can_read(_headings(cells), shape) for shape in shapes)]
    if rows:
        return grid.under_header(max(rows, key=lambda row: max(shared_count(grid.top[row], own) for own in shapes)))
    width = max(map(count_filled, grid.top), default=0)
    headerless = [shape for shape in shapes if not shape.has_header and len(shape.columns) == width]
    if not headerless:
        return None
    start = next(row for row, cells in enumerate(grid.top) if count_filled(cells) > 1)
    if headings.end_columns(grid.top[start], headings.SURE_ENDS + headings.POSSIBLE_ENDS):
        return None
    return grid.without_header(start, best_shapes(grid.name, (), headerless)[0].columns)


def _headings(cells: list[str]) -> list[str]:
    """Return a row as headings. A table that was saved with its index has none for its first column."""
    return [cells[0] or headings.ROW_NUMBERS[0], *cells[1:]]
