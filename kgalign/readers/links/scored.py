"""Any tool's links, read with no dataset to check their ids against."""

import re
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from kgalign.core.errors import InputError
from kgalign.core.progress import log
from kgalign.core.vocabulary import unminted
from kgalign.readers.grid import Grid, filled
from kgalign.readers.links import mappings
from kgalign.readers.links.certainty import NO, is_verdict, numbers_in, verdicts
from kgalign.readers.links.mappings import ENDS
from kgalign.readers.sources.triples import TripleReader

SIDES = ("graph", "other_graph")
ANSWERS = {"graph": "graph", "id": "subject", "argument": "other_graph", "candidate": "object"}
SCORES = ("confidence", "score", "measure", "similarity", "probability")
HEADING = re.compile(r"(?i)(source|target|subject|object|left|right|from|to|entity|id|ur[il]|iri|src|tgt)[ _]?(\d|id)?")


def read_scored(path: Path, encoding: str) -> pd.DataFrame:
    """`subject`, `object`, `confidence` or NaN, their `graph` and `other_graph` or "", and if each is `claimed`."""
    found = mappings.read_mappings(path, TripleReader(encoding), set())
    table = _of_grid(found) if isinstance(found, Grid) else found
    table = table[verdicts(table) != NO]
    numbers = numbers_in(table["confidence"])
    if (wrong := numbers.isna() & (table["confidence"] != "")).any():
        raise InputError(path, wrong.idxmax(), f"{table['confidence'][wrong].iloc[0]!r} is no number")
    for side, end in zip(SIDES, ENDS, strict=True):
        graphs, ids = unminted(table[end])
        # One file may percent-encode what the other does not, even an id that holds such a code already.
        table = table.assign(**{side: table.get(side, graphs), end: ids.map(unquote).map(unquote).astype("str")})
    if (table[list(SIDES)] == "").any(axis=None):
        table = table.assign(graph="", other_graph="")
    return table.assign(confidence=numbers, claimed=table.get("claimed", True)).reset_index(drop=True)


def _of_grid(grid: Grid) -> pd.DataFrame:
    if (table := mappings.of_export(grid)) is not None:
        return table
    if (table := grid.named(["task", *ANSWERS, "score", "confidence"])) is None:
        return _plain(grid)
    # The answers of `predict`: a ranking, which claims a link only where its best candidate is likely.
    table = table[table["task"] == "entity"].rename(columns=ANSWERS)
    claimed = ~table.duplicated([*SIDES, "subject"]) & ~(numbers_in(table["confidence"]) < 0.5)
    return table.assign(confidence=table["score"], claimed=claimed)


def _plain(grid: Grid) -> pd.DataFrame:
    """Two columns of ids and perhaps one of scores, below any titles and a header."""
    headings = [[n for n, cell in enumerate(cells) if HEADING.fullmatch(cell)] for cells in grid.top]
    rows = [row for row, own in enumerate(headings) if len(own) == 2]
    start = next(iter(rows or [row for row, cells in enumerate(grid.top) if filled(cells) > 1]), None)
    if start is None:
        raise InputError(grid.path, None, "holds no links; expected two columns of ids, and perhaps one of scores")
    line, first = grid.line(start), grid.top[start]
    rest = [[cell.strip() for cell in cells] for _, cells in grid.rows[start + 1 :]]
    used = [n for n, cell in enumerate(first) if cell]
    score = next((n for n in used if first[n].casefold() in SCORES), None)
    judging = {first[n]: n for n in used if is_verdict(first[n]) and len(used) > 2}
    used = [n for n in used if n not in judging.values()]
    header = bool(rows) or score is not None or bool(judging) or _is_header(grid.path, first, rest, used[:2])
    if score is None and len(used) == 3 and not rows:
        score = used[2]
    ids = headings[start] if rows else [n for n in used if n != score]
    if len(ids) != 2:
        raise InputError(grid.path, line, f"{len(used)} columns; expected two of ids, and perhaps one of scores")
    if header:
        log.info("%s: line %d is taken as the header", grid.path, line)
    places = dict(zip(ENDS, ids, strict=True)) | ({} if score is None else {"confidence": score})
    table = grid.table(start + header, places | judging, len(first), ENDS)
    graphs = dict(zip(SIDES, (first[n] if header and not rows else "" for n in ids), strict=True))
    return table.assign(confidence=table.get("confidence", ""), **graphs)


def _is_header(path: Path, first: list[str], rest: list[list[str]], columns: list[int]) -> bool:
    """By having words of the file's name, or by being shaped unlike every id below it."""

    def shape(cell: str) -> tuple[bool, bool]:
        return bool(re.search(r"\d", cell)), bool(re.search(r"[:/#]", cell))

    words = re.split(r"[\W_]+", path.name.casefold())
    if all(first[n].casefold() in words for n in columns):
        return True
    below = {n: {shape(cells[n]) for cells in rest if len(cells) > n and cells != first} for n in columns}
    unlike = (shapes and not any(shape(first[n])) and shape(first[n]) not in shapes for n, shapes in below.items())
    return any(unlike)
