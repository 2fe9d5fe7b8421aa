"""Known links, from a table, SSSOM, OAEI's XML or RDF. A row that is rejected or uncertain is none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.progress import log
from kgalign.io.ids import among
from kgalign.io.links import id_headings
from kgalign.io.links.ends import DATASETS, Side, by_datasets, id_columns, oriented
from kgalign.io.links.formats import own_table
from kgalign.io.links.formats.mappings import ENDS, LinksFile
from kgalign.io.links.formats.registry import read_mappings
from kgalign.io.links.verdicts.certainty import doubts
from kgalign.io.links.verdicts.columns import VerdictColumns, with_last_column_named
from kgalign.io.links.verdicts.wording import NO
from kgalign.io.parts import Part
from kgalign.io.sources.rdf.triples import TripleReader
from kgalign.io.tables.fixed import required_header
from kgalign.io.tables.formats import read_grid
from kgalign.io.tables.grid import Grid, count_filled, is_totals
from kgalign.io.tables.table import UNNAMED, Table, words

NO_LINK = "holds no link that says two entities are the same"
UNMATCHED = "without a partner"
ELSEWHERE = "not between these two graphs"


@dataclass
class LinksReader:
    """Reads files of links, and counts the rows that it leaves out by their reasons."""

    encoding: str
    min_confidence: float | None = None
    left_out: Counter[str] = field(default_factory=Counter)

    def read(self, path: Path, sides: Sequence[Side], rdf: TripleReader) -> Part:
        """Read the links between two graphs. Only plain columns have an order; other links may run either way."""
        ids = {side.graph: side.ids for side in sides}
        known_ids = set(pd.concat(ids.values()).tolist())
        found = read_mappings(LinksFile(path, rdf, known_ids), list(ids))
        if not isinstance(found, Grid):
            links = oriented(found, ids)
            verdicts = VerdictColumns.of(found.drop(columns=list(ENDS)))
        elif (exported := own_table.read_own_table(found)) is not None:
            links, verdicts = _of_export(path, exported, list(ids))
        else:
            links, verdicts = self._of_table(path, _without_totals(_table(found, sides), sides), sides)
        if links.empty:
            raise InputError(path, None, NO_LINK)
        return self._certain(path, links, verdicts, scores_optional=not isinstance(found, Grid))

    def read_named(self, path: Path, graphs: Sequence[str]) -> Part:
        """Read the two columns that the header names after two of `graphs`."""
        grid = read_grid(path, self.encoding, graphs)
        row = required_header(grid, graphs, 2)
        table = grid.under_header(row)
        columns = {graph: grid.top[row][place] for graph, place in grid.places(row, graphs).items()}
        ends = table.cells[list(columns.values())]
        with_an_end = table.with_cells(ends[(ends != "").any(axis=1)])
        for column in columns.values():
            with_an_end.required(column)
        links, verdicts = _links_and_verdicts(table, columns)
        return self._certain(path, links, verdicts)

    def _of_table(self, path: Path, table: Table, sides: Sequence[Side]) -> tuple[pd.DataFrame, VerdictColumns]:
        """Return the pairs of ids in another tool's table, and what its other columns say of them."""
        between, columns = by_datasets(table, sides) or (table, id_columns(table, sides))
        self._leave_out(path, Counter({ELSEWHERE: len(table.cells) - len(between.cells)}))
        by_graph = {side.graph: column for side, column in zip(sides, columns, strict=True)}
        links, verdicts = _links_and_verdicts(between, by_graph, [file for side in sides for file in side.files])
        return pd.DataFrame({side.graph: side.ids_in(links[side.graph]) for side in sides}), verdicts

    def _certain(
        self, path: Path, links: pd.DataFrame, verdicts: VerdictColumns, scores_optional: bool = False
    ) -> Part:
        """Return the links that are certain, and count the others."""
        doubted = doubts(path, verdicts, self.min_confidence, scores_optional)
        # One row's no outweighs another's yes.
        pairs = pd.MultiIndex.from_frame(links)
        is_rejected = pairs.isin(pairs[doubted["reason"] == NO])
        is_unmatched = (links == "").any(axis=1).to_numpy()
        reasons = doubted["reason"].mask(is_rejected, NO).mask(is_unmatched, UNMATCHED)
        could_admit = (doubted["could_admit"] & ~is_rejected & ~is_unmatched).any()
        advice = "; --links-min-confidence P takes those with a confidence of P" if could_admit else ""
        self._leave_out(path, Counter(reasons[reasons != ""]), advice)
        return Part(path, links[(reasons == "").to_numpy()])

    def _leave_out(self, path: Path, counts: Counter[str], advice: str = "") -> None:
        if counts.total():
            listed = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
            log.warning("%s: some rows are no known links (%s)%s", path, listed, advice)
            self.left_out.update(counts)


def _of_export(path: Path, exported: pd.DataFrame, graphs: list[str]) -> tuple[pd.DataFrame, VerdictColumns]:
    """Return an export's links between these two graphs, and what its other columns say of them."""
    sides = exported[["graph", "other_graph"]]
    forth = exported[(sides == graphs).all(axis=1)]
    back = exported[(sides == graphs[::-1]).all(axis=1)]
    ends = [forth[list(ENDS)].set_axis(graphs, axis=1), back[list(ENDS[::-1])].set_axis(graphs, axis=1)]
    verdicts = VerdictColumns.of(pd.concat([forth, back]).drop(columns=list(own_table.COLUMNS.values())))
    verdicts.refuse_unclear(path, ["other"])
    log.info("%s: ids from id and other_id; %s", path, _note_on_verdicts(list(verdicts.roles)))
    return pd.concat(ends), verdicts


def _links_and_verdicts(
    table: Table, columns: Mapping[str, str], files: Sequence[str] = ()
) -> tuple[pd.DataFrame, VerdictColumns]:
    """Return the ids in each graph's column and what the other columns say of them, and log which columns these are."""
    for column in columns.values():
        table.refuse_repeated(column)
    rest = table.cells.drop(columns=list(columns.values()))
    verdicts = VerdictColumns.of(rest if table.header_line else with_last_column_named(rest))
    if not table.header_line and len(verdicts.roles) < len(rest.columns):
        cause = "expected two columns of ids, and perhaps one of confidences or verdicts"
        raise InputError(table.path, table.cells.index[0], f"{len(table.columns)} columns and no header; {cause}")
    side_words = {*id_headings.FIRST, *id_headings.SECOND, "x", "y", *words(" ".join([*columns, *files])).split()}
    verdicts.refuse_unclear(table.path, side_words)
    ids = " and ".join(f"{graph}'s ids from {column}" for graph, column in columns.items())
    log.info("%s: %s; %s", table.path, ids, _note_on_verdicts(list(verdicts.roles if table.header_line else rest)))
    return table.cells[list(columns.values())].set_axis(list(columns), axis=1), verdicts


def _note_on_verdicts(columns: list[str]) -> str:
    return f"verdicts and scores from {', '.join(columns)}" if columns else "no column of verdicts or scores"


def _table(grid: Grid, sides: Sequence[Side]) -> Table:
    """Return a table of links under its header, if it has one. Above the first id there may be titles too."""
    if not grid.rows:
        raise InputError(grid.path, None, NO_LINK)
    # Splink's header goes first, as the rows below it may hold the graphs' names.
    for headings in (DATASETS, [side.graph for side in sides]):
        if (row := grid.header_with(headings)) is not None:
            return grid.under_header(row)
    if places := id_headings.numbered_columns(grid, 0):
        return _without_header(grid, 1, places)
    start = _first_link(grid, sides)
    if above := [row for row in range(start) if count_filled(grid.top[row]) > 1]:
        return grid.under_header(max(above, key=lambda row: count_filled(grid.top[row])))
    width = max(2, *(place + 1 for cells in grid.top[start:] for place, cell in enumerate(cells) if cell))
    return _without_header(grid, start, range(width))


def _without_totals(table: Table, sides: Sequence[Side]) -> Table:
    """Drop a last row of totals, whose sum of scores would make the others look as if they were out of 100."""
    if table.cells.empty or not is_totals(table.cells.iloc[-1]):
        return table
    label = next(filter(None, table.cells.iloc[-1]))
    if any(label in side.names.index for side in sides):
        return table
    log.warning("%s, line %d: a row of totals is no link, and is left out", table.path, table.cells.index[-1])
    return table.with_cells(table.cells[:-1])


def _first_link(grid: Grid, sides: Sequence[Side]) -> int:
    """Return the first row that has an id, or what is spelled like the ids below it."""

    texts = pd.Series([cell for cells in grid.top for cell in cells], dtype="str")
    ids = {text for side in sides for text in texts[among(side.ids_in(texts), side.ids)]}

    def ids_below(row: int, place: int) -> list[str]:
        return [cells[place] for cells in grid.top[row + 1 :] if place < len(cells) and cells[place] in ids]

    def looks_like_link(row: int) -> bool:
        cells = grid.top[row]
        has_id = any(id_headings.resembles(cell, ids_below(row, place)) for place, cell in enumerate(cells))
        return has_id and count_filled(cells) > 1

    start = next((row for row, cells in enumerate(grid.top) if not ids.isdisjoint(cells)), 0)
    while start and looks_like_link(start - 1):
        start -= 1
    return start


def _without_header(grid: Grid, start: int, places: Sequence[int]) -> Table:
    columns = {UNNAMED.format(place + 1): place for place in places}
    cells = grid.table(start, columns, places[-1] + 1)
    if cells.empty:
        raise InputError(grid.path, None, NO_LINK)
    return Table(grid.path, grid.name, cells)
