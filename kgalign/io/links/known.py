"""Known links, from a table, SSSOM, OAEI's XML or RDF. A row that is rejected or uncertain is none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.progress import log
from kgalign.io.ids import among
from kgalign.io.links import id_headings
from kgalign.io.links.ends import DATASETS, LINK, Ids, Side, by_datasets, id_columns, placed, with_graphs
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
from kgalign.io.tables.grid import Grid, count_filled, folded_heading, is_totals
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

    def read(self, source: Path | Table, sides: Sequence[Side], rdf: TripleReader) -> list[Part]:
        """Read the links between two graphs, and any inside either that the file marks as such.

        Only plain columns have an order; other links may run either way.
        """
        ids = {side.graph: side.ids for side in sides}
        found: pd.DataFrame | Grid
        if isinstance(source, Table):
            path = source.path
            found = Grid.of_table(source)
        else:
            path = source
            known_ids = set(pd.concat(ids.values()).tolist())
            found = read_mappings(LinksFile(path, rdf, known_ids), list(ids))
        if not isinstance(found, Grid):
            links, verdicts = self._of_mappings(path, found, ids)
        elif (exported := own_table.read_own_table(found)) is not None:
            links, verdicts = _of_export(path, exported, list(ids))
        else:
            links, verdicts = self._of_table(path, _without_totals(_table(found, sides), sides), sides)
        if links.empty:
            raise InputError(path, None, NO_LINK)
        return self._certain(path, links, verdicts, scores_optional=not isinstance(found, Grid))

    def read_named(self, path: Path, graphs: Sequence[str]) -> list[Part]:
        """Read the two columns that the header names after two of `graphs`, or both after one."""
        grid = read_grid(path, self.encoding, graphs)
        if inside := _headed_twice(grid, graphs):
            table, graph = inside
            columns = [(graph, heading) for heading in _headings_inside(graph)]
        else:
            row = required_header(grid, graphs, 2)
            table = grid.under_header(row)
            columns = [(graph, grid.top[row][place]) for graph, place in grid.places(row, graphs).items()]
        ends = table.cells[[column for _, column in columns]]
        with_an_end = table.with_cells(ends[(ends != "").any(axis=1)])
        for _, column in columns:
            with_an_end.required(column)
        links, verdicts = _links_and_verdicts(table, columns)
        return self._certain(path, links, verdicts)

    def _of_mappings(self, path: Path, mappings: pd.DataFrame, ids: Ids) -> tuple[pd.DataFrame, VerdictColumns]:
        """Return the mappings that concern these graphs, and what the file says of them."""
        links = placed(mappings, ids)
        is_kept = (links["graph"] != "").to_numpy()
        self._leave_out(path, Counter({ELSEWHERE: int((~is_kept).sum())}))
        return links[is_kept], VerdictColumns.of(mappings[is_kept].drop(columns=list(ENDS)))

    def _of_table(self, path: Path, table: Table, sides: Sequence[Side]) -> tuple[pd.DataFrame, VerdictColumns]:
        """Return the pairs of ids in another tool's table, and what its other columns say of them."""
        between, columns = by_datasets(table, sides) or (table, id_columns(table, sides))
        self._leave_out(path, Counter({ELSEWHERE: len(table.cells) - len(between.cells)}))
        by_graph = [(side.graph, column) for side, column in zip(sides, columns, strict=True)]
        links, verdicts = _links_and_verdicts(between, by_graph, [file for side in sides for file in side.files])
        ends = {end: side.ids_in(links[end]) for end, side in zip(ENDS, sides, strict=True)}
        return links.assign(**ends), verdicts

    def _certain(
        self, path: Path, links: pd.DataFrame, verdicts: VerdictColumns, scores_optional: bool = False
    ) -> list[Part]:
        """Return the links that are certain, as a part for each pair of graphs, and count the others."""
        doubted = doubts(path, verdicts, self.min_confidence, scores_optional)
        # One row's no outweighs another's yes. Inside a graph, it may name the two in the other order.
        is_no = (doubted["reason"] == NO).to_numpy()
        denied = links[is_no]
        reversed_ends = denied[["other_graph", "object", "graph", "subject"]].set_axis(list(LINK), axis=1)
        is_rejected = pd.MultiIndex.from_frame(links).isin(pd.MultiIndex.from_frame(pd.concat([denied, reversed_ends])))
        is_unmatched = (links == "").any(axis=1).to_numpy()
        reasons = doubted["reason"].mask(is_rejected, NO).mask(is_unmatched, UNMATCHED)
        could_admit = (doubted["could_admit"] & ~is_rejected & ~is_unmatched).any()
        advice = "; --links-min-confidence P takes those with a confidence of P" if could_admit else ""
        self._leave_out(path, Counter(reasons[reasons != ""]), advice)
        by_graphs = links[(reasons == "").to_numpy()].groupby(["graph", "other_graph"], sort=False)
        return [Part(path, own[list(ENDS)].set_axis(list(graphs), axis=1)) for graphs, own in by_graphs]

    def _leave_out(self, path: Path, counts: Counter[str], advice: str = "") -> None:
        if counts.total():
            listed = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
            log.warning("%s: some rows are no known links (%s)%s", path, listed, advice)
            self.left_out.update(counts)


def _of_export(path: Path, exported: pd.DataFrame, graphs: list[str]) -> tuple[pd.DataFrame, VerdictColumns]:
    """Return an export's links among these graphs, and what its other columns say of them."""
    among_graphs = exported[exported[["graph", "other_graph"]].isin(graphs).all(axis=1)]
    verdicts = VerdictColumns.of(among_graphs.drop(columns=list(own_table.COLUMNS.values())))
    verdicts.refuse_unclear(path, ["other"])
    log.info("%s: ids from id and other_id; %s", path, _note_on_verdicts(list(verdicts.roles)))
    return among_graphs[list(LINK)], verdicts


def _links_and_verdicts(
    table: Table, columns: Sequence[tuple[str, str]], files: Sequence[str] = ()
) -> tuple[pd.DataFrame, VerdictColumns]:
    """Return the links and what the other columns say of them, and log which columns these are.

    `columns` has the graph and the column of each of the two ends.
    """
    graphs, headings = zip(*columns, strict=True)
    for heading in headings:
        table.refuse_repeated(heading)
    rest = table.cells.drop(columns=list(headings))
    has_header = table.header_line is not None
    verdicts = VerdictColumns.of(rest if has_header else with_last_column_named(rest))
    if not has_header and len(verdicts.roles) < len(rest.columns):
        cause = "expected two columns of ids, and perhaps one of confidences or verdicts"
        raise InputError(table.path, table.cells.index[0], f"{len(table.columns)} columns and no header; {cause}")
    side_words = {*id_headings.FIRST, *id_headings.SECOND, "x", "y", *words(" ".join([*graphs, *files])).split()}
    verdicts.refuse_unclear(table.path, side_words)
    ids = " and ".join(f"{graph}'s ids from {column}" for graph, column in columns)
    log.info("%s: %s; %s", table.path, ids, _note_on_verdicts(list(verdicts.roles if has_header else rest)))
    return with_graphs(table.cells[headings[0]], table.cells[headings[1]], graphs), verdicts


def _headings_inside(graph: str) -> list[str]:
    return [f"{graph} left", f"{graph} right"]


def _headed_twice(grid: Grid, graphs: Sequence[str]) -> tuple[Table, str] | None:
    """Return a table whose header names one graph twice and no other, under `_headings_inside`, and that graph."""
    by_heading = {folded_heading(graph): graph for graph in graphs}
    for row, cells in enumerate(grid.top):
        headings = map(folded_heading, cells)
        named = {place: by_heading[heading] for place, heading in enumerate(headings) if heading in by_heading}
        if len(set(named.values())) > 1:
            return None
        if len(named) == 2:
            graph = min(named.values())
            renamed = dict(zip(named, _headings_inside(graph), strict=True))
            header = grid.line(row), [renamed.get(place, cell) for place, cell in enumerate(cells)]
            return replace(grid, rows=[*grid.rows[:row], header, *grid.rows[row + 1 :]]).under_header(row), graph
    return None


def _note_on_verdicts(columns: list[str]) -> str:
    return f"verdicts and scores from {', '.join(columns)}" if columns else "no column of verdicts or scores"


def _table(grid: Grid, sides: Sequence[Side]) -> Table:
    """Return a table of links under its header, if it has one. Above the first id there may be titles too."""
    if not grid.rows:
        raise InputError(grid.path, None, NO_LINK)
    # Splink's header goes first, as the rows below it may hold the graphs' names.
    if (row := grid.header_with(DATASETS)) is not None:
        return grid.under_header(row)
    graphs = [side.graph for side in sides]
    if graphs[0] == graphs[1]:
        if inside := _headed_twice(grid, graphs):
            return inside[0]
    elif (row := grid.header_with(graphs)) is not None:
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
