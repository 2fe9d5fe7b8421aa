"""Any tool's links, read with no dataset to check their ids against."""

import re
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.progress import log
from kgalign.data.vocabulary import unminted
from kgalign.io.links import id_headings
from kgalign.io.links.formats.mappings import ENDS, LinksFile
from kgalign.io.links.formats.own_table import read_own_table
from kgalign.io.links.formats.registry import read_mappings
from kgalign.io.links.verdicts.columns import VerdictColumns
from kgalign.io.links.verdicts.wording import NO, NOT_EXACT, Role, best_scores, numbers_in, role_of
from kgalign.io.sources.rdf.triples import TripleReader
from kgalign.io.tables.grid import Grid, count_filled

SIDES = ("graph", "other_graph")
ANSWERS = {"graph": "graph", "id": "subject", "argument": "other_graph", "candidate": "object"}
MIN_CLAIMED_CONFIDENCE = 0.5


def read_scored(path: Path, encoding: str) -> pd.DataFrame:
    """Return the links that the file does not reject, each as `subject` and `object`.

    A link's `confidence` may be NaN, and its `graph` and `other_graph` empty. One that is not `claimed` is only ranked.
    """
    found = read_mappings(LinksFile(path, TripleReader(encoding)))
    table = _of_grid(found) if isinstance(found, Grid) else found
    columns = VerdictColumns.of(table[[column for column in table if role_of(column)]])
    table = table[~columns.verdicts().isin([NO, NOT_EXACT])]
    numbers = numbers_in(table["confidence"])
    wrong = numbers.isna() & (table["confidence"] != "")
    if wrong.any():
        raise InputError(path, wrong.idxmax(), f"{table['confidence'][wrong].iloc[0]!r} is no number")
    for side, end in zip(SIDES, ENDS, strict=True):
        graphs, ids = unminted(table[end])
        # One file may percent-encode what the other does not, even an id that holds such a code already.
        table = table.assign(**{side: table.get(side, graphs), end: ids.map(unquote).map(unquote).astype("str")})
    if (table[list(SIDES)] == "").any(axis=None):
        table = table.assign(graph="", other_graph="")
    return table.assign(confidence=numbers, claimed=table.get("claimed", True)).reset_index(drop=True)


def _of_grid(grid: Grid) -> pd.DataFrame:
    """Return the links of an export, of the answers of `predict`, or of a plain table."""
    table = read_own_table(grid)
    if table is not None:
        return table
    table = grid.named(["task", *ANSWERS, "score", "confidence"])
    if table is None:
        return _plain(grid)
    # The answers of `predict` are a ranking, which claims a link only where its best candidate is likely.
    table = table[table["task"] == "entity"].rename(columns=ANSWERS)
    claimed = ~table.duplicated([*SIDES, "subject"]) & ~(numbers_in(table["confidence"]) < MIN_CLAIMED_CONFIDENCE)
    return table.assign(confidence=table["score"], claimed=claimed)


def _plain(grid: Grid) -> pd.DataFrame:
    """Return the links in two columns of ids and perhaps one of scores, below any titles and a header."""
    ends = [[place for place, cell in enumerate(cells) if id_headings.names_an_end(cell)] for cells in grid.top]
    header_rows = [row for row, places in enumerate(ends) if len(places) == 2]
    start = next(iter(header_rows or [row for row, cells in enumerate(grid.top) if count_filled(cells) > 1]), None)
    if start is None:
        raise InputError(grid.path, None, "holds no links; expected two columns of ids, and perhaps one of scores")
    first = grid.top[start]
    used = [place for place, cell in enumerate(first) if cell]
    roles = {first[place]: role_of(first[place]) for place in used if len(used) > 2}
    verdict_places = {
        cell: first.index(cell) for cell, role in roles.items() if role not in (None, Role.SCORE, Role.DISTANCE)
    }
    used = [place for place in used if place not in verdict_places.values()]
    score = next(map(first.index, best_scores(first)), None)
    is_numbered = id_headings.numbered_columns(grid, start) is not None
    is_named = bool(header_rows or verdict_places) or score is not None or _is_header(grid, start, used[:2])
    if score is None and len(used) == 3 and not header_rows:
        score = used[2]
    ids = ends[start] if header_rows else [place for place in used if place != score]
    if len(ids) != 2:
        cause = f"{len(used)} columns; expected two of ids, and perhaps one of scores"
        raise InputError(grid.path, grid.line(start), cause)
    if is_named:
        log.info("%s: line %d is taken as the header", grid.path, grid.line(start))
    places = dict(zip(ENDS, ids, strict=True)) | ({} if score is None else {"confidence": score})
    table = grid.table(start + 1 if is_named or is_numbered else start, places | verdict_places, len(first), ENDS)
    names_graphs = is_named and not header_rows
    graphs = {side: first[place] if names_graphs else "" for side, place in zip(SIDES, ids, strict=True)}
    return table.assign(confidence=table.get("confidence", ""), **graphs)


def _is_header(grid: Grid, row: int, places: list[int]) -> bool:
    """Say whether a row has words of the file's name, or a plain word above a column of coded ids."""
    first = grid.top[row]
    in_file_name = re.split(r"[\W_]+", grid.path.name.casefold())
    if all(first[place].casefold() in in_file_name for place in places):
        return True
    rest = [[cell.strip() for cell in cells] for _, cells in grid.rows[row + 1 :]]
    for place in places:
        below = [cells[place] for cells in rest if len(cells) > place and cells != first]
        if below and not id_headings.is_coded(first[place]) and all(map(id_headings.is_coded, below)):
            return True
    return False
