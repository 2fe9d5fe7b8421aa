"""How to tell the header of a plain table of links from its first link."""

import re
from collections.abc import Iterable, Sequence

from kgalign.data.progress import log
from kgalign.io.tables.grid import Grid
from kgalign.io.tables.table import words

# Other tools call the first table and the second by these words.
FIRST = {"left", "l", "ltable", "source", "src", "from", "subject", "1", "id1"}
SECOND = {"right", "r", "rtable", "target", "tgt", "to", "object", "2", "id2"}
_IDS = {"id", "entity", "unique", "uri", "url", "iri"}


def names_an_end(heading: str) -> bool:
    """Say whether a cell is a usual heading for a column of ids, such as `source`, `entity1` or `ltable_id`."""
    said = words(re.sub(r"(?i)(?<=[a-z])(\d|id)$", "", heading)).split()
    return set(said) <= FIRST | SECOND | _IDS and any(len(word) > 1 for word in said)


def is_coded(cell: str) -> bool:
    """Say whether a cell has digits or the punctuation of an IRI, as most ids do and few headings."""
    return bool(re.search(r"[\d:/#]", cell))


def resembles(cell: str, ids: Iterable[str]) -> bool:
    """Say whether a cell is spelled like one of these ids, but for its numbers or the end of its IRI."""

    def pattern(text: str) -> str:
        return re.sub(r"[0-9a-fA-F-]{8,}|\d+", "0", re.sub(r"(?<=[:/#]).*", "", text))

    return is_coded(cell) and pattern(cell) in set(map(pattern, ids))


def numbered_columns(grid: Grid, row: int) -> Sequence[int] | None:
    """Return the columns' places if this row only numbers them from 0, as pandas does, and say that it is no link."""
    cells = grid.top[row]
    first = 0 if cells[0] else 1  # The index has no heading.
    places = range(first, len(cells))
    if len(places) < 2 or cells[first:] != [str(number) for number in range(len(places))]:
        return None
    advice = "if it is a link, put a header above it"
    if grid.line(row):  # The labels of a frame's columns stand on no line, and are surely no link.
        log.warning("%s: line %d is taken to number the columns; %s", grid.path, grid.line(row), advice)
    return places
