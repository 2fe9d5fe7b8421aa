"""Known links, from a table, SSSOM, OAEI's XML or RDF. A row that is rejected or uncertain is none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.progress import log
from kgalign.io.assemble import Part
from kgalign.io.links import id_headings as headers
from kgalign.io.links.ends import DATASETS, Side, by_datasets, id_columns, oriented
from kgalign.io.links.formats import dispatch as mappings
from kgalign.io.links.formats.dispatch import ENDS
from kgalign.io.links.verdicts.certainty import doubts
from kgalign.io.links.verdicts.columns import Judgement, with_judgement_named
from kgalign.io.links.verdicts.wording import NO
from kgalign.io.sources.rdf.triples import TripleReader
from kgalign.io.tables.fixed import required_header
from kgalign.io.tables.grid import Grid, filled, read_grid
from kgalign.io.tables.table import UNNAMED, Table, find, words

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
        found = mappings.read_mappings(path, rdf, set(pd.concat(ids.values())), list(ids))
        if not isinstance(found, Grid):
            links = oriented(found, ids)
            judgement = Judgement.of(found.drop(columns=list(ENDS)))
        elif (exported := mappings.of_export(found)) is not None:
            links, judgement = _of_export(path, exported, list(ids))
        else:
            links, judgement = self._of_table(path, _table(found, sides), sides)
        if links.empty:
            raise InputError(path, None, NO_LINK)
        return self._certain(path, links, judgement, scores_optional=not isinstance(found, Grid))

    def read_named(self, path: Path, graphs: Sequence[str]) -> Part:
        """Read the two columns that the header names after two of `graphs`."""
        grid = read_grid(path, self.encoding, graphs)
        row = required_header(grid, graphs, 2)
        table = grid.under_header(row)
        columns = {
            graph: find(graph, table.columns) or find(graph.replace("_", " "), table.columns) or graph
            for graph in grid.columns(row, graphs, required=graphs)
        }
        links, judgement = _links_and_judgement(table, columns)
        return self._certain(path, links, judgement)

    def _of_table(self, path: Path, table: Table, sides: Sequence[Side]) -> tuple[pd.DataFrame, Judgement]:
        """Return the pairs of ids in another tool's table, and what its other columns say of them."""
        between, columns = by_datasets(table, sides) or (table, id_columns(table, sides))
        self._leave_out(path, Counter({ELSEWHERE: len(table.cells) - len(between.cells)}))
        by_graph = {side.graph: column for side, column in zip(sides, columns, strict=True)}
        links, judgement = _links_and_judgement(between, by_graph, [file for side in sides for file in side.files])
        return pd.DataFrame({side.graph: side.ids_in(links[side.graph]) for side in sides}), judgement

    def _certain(self, path: Path, links: pd.DataFrame, judgement: Judgement, scores_optional: bool = False) -> Part:
        """Return the links that are certain, and count the others."""
        doubted = doubts(path, judgement, self.min_confidence, scores_optional)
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


def _of_export(path: Path, exported: pd.DataFrame, graphs: list[str]) -> tuple[pd.DataFrame, Judgement]:
    """Return an export's links between these two graphs, and what its other columns say of them."""
    forth, back = (
        exported[(exported[["graph", "other_graph"]] == order).all(axis=1)] for order in (graphs, graphs[::-1])
    )
    ends = [forth[list(ENDS)].set_axis(graphs, axis=1), back[list(ENDS[::-1])].set_axis(graphs, axis=1)]
    judgement = Judgement.of(pd.concat([forth, back]).drop(columns=list(mappings.OWN.values())))
    judgement.refuse_unclear(path, ["other"])
    log.info("%s: ids from id and other_id; %s", path, _read_rows(list(judgement.roles)))
    return pd.concat(ends), judgement


def _links_and_judgement(
    table: Table, columns: Mapping[str, str], files: Sequence[str] = ()
) -> tuple[pd.DataFrame, Judgement]:
    """Return the ids in each graph's column and what the other columns say of them, and log which columns these are."""
    for column in columns.values():
        table.refuse_repeated(column)
    rest = table.cells.drop(columns=list(columns.values()))
    judgement = Judgement.of(rest if table.header_line else with_judgement_named(rest))
    if not table.header_line and len(judgement.roles) < len(rest.columns):
        cause = "expected two columns of ids, and perhaps one of confidences or verdicts"
        raise InputError(table.path, table.cells.index[0], f"{len(table.columns)} columns and no header; {cause}")
    side_words = {*headers.FIRST, *headers.SECOND, "x", "y", *words(" ".join([*columns, *files])).split()}
    judgement.refuse_unclear(table.path, side_words)
    ids = " and ".join(f"{graph}'s ids from {column}" for graph, column in columns.items())
    log.info("%s: %s; %s", table.path, ids, _read_rows(list(judgement.roles if table.header_line else rest)))
    return table.cells[list(columns.values())].set_axis(list(columns), axis=1), judgement


def _read_rows(judging: list[str]) -> str:
    return f"rows judged by {', '.join(judging)}" if judging else "no column judges the rows"


def _table(grid: Grid, sides: Sequence[Side]) -> Table:
    """Return a table of links under its header, if it has one. Above the first id there may be titles too."""
    if not grid.rows:
        raise InputError(grid.path, None, NO_LINK)
    # Splink's header goes first, as the rows below it may hold the graphs' names.
    for headings in (DATASETS, [side.graph for side in sides]):
        if (row := grid.header_with(headings)) is not None:
            return grid.under_header(row)
    if places := headers.numbered_columns(grid, 0):
        return _without_header(grid, 1, places)
    start = _first_link(grid, sides)
    if above := [row for row in range(start) if filled(grid.top[row]) > 1]:
        return grid.under_header(max(above, key=lambda row: filled(grid.top[row])))
    width = max(2, *(place + 1 for cells in grid.top[start:] for place, cell in enumerate(cells) if cell))
    return _without_header(grid, start, range(width))


def _first_link(grid: Grid, sides: Sequence[Side]) -> int:
    """Return the first row that has an id, or what is spelled like the ids below it."""

    def is_id(cell: str) -> bool:
        return any(cell.removesuffix(".0") in side.names.index or cell in side.names.index for side in sides)

    def ids_below(row: int, place: int) -> list[str]:
        return [cells[place] for cells in grid.top[row + 1 :] if place < len(cells) and is_id(cells[place])]

    def looks_like_link(row: int) -> bool:
        cells = grid.top[row]
        has_id = any(headers.resembles(cell, ids_below(row, place)) for place, cell in enumerate(cells))
        return has_id and filled(cells) > 1

    start = next((row for row, cells in enumerate(grid.top) if any(map(is_id, cells))), 0)
    while start and looks_like_link(start - 1):
        start -= 1
    return start


def _without_header(grid: Grid, start: int, places: Sequence[int]) -> Table:
    columns = {UNNAMED.format(place + 1): place for place in places}
    cells = grid.table(start, columns, places[-1] + 1)
    if cells.empty:
        raise InputError(grid.path, None, NO_LINK)
    return Table(grid.path, grid.name, cells)
