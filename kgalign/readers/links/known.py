"""Known links, from a table, SSSOM, OAEI's XML or RDF. A row that is rejected or uncertain is none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from kgalign.core.errors import InputError
from kgalign.core.progress import log
from kgalign.readers.assemble import Part
from kgalign.readers.grid import Grid, filled, read_grid
from kgalign.readers.links import certainty, mappings
from kgalign.readers.links.ends import Side, id_columns, oriented
from kgalign.readers.links.mappings import ENDS
from kgalign.readers.sources.triples import TripleReader
from kgalign.readers.table import UNNAMED, Table, find
from kgalign.readers.tables import required_header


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
            links, judgements = oriented(found, ids), found
        elif (exported := mappings.of_export(found)) is not None:
            links, judgements = _of_pair(exported, list(ids))
        else:
            table = _table(found, sides)
            links, judgements = _ends_and_rest(table, id_columns(table, sides), list(ids))
        if links.empty:
            raise InputError(path, None, "holds no link that says two entities are the same")
        return self._certain(path, links, judgements)

    def read_named(self, path: Path, graphs: Sequence[str]) -> Part:
        """Read the two columns that the header names after two of `graphs`."""
        grid = read_grid(path, self.encoding, graphs)
        row = required_header(grid, graphs, 2)
        named = list(grid.columns(row, graphs))
        table = grid.under_header(row)
        columns = [
            find(graph, table.columns) or find(graph.replace("_", " "), table.columns) or graph for graph in named
        ]
        return self._certain(path, *_ends_and_rest(table, columns, named))

    def _certain(self, path: Path, links: pd.DataFrame, judgements: pd.DataFrame) -> Part:
        reasons = certainty.reasons_against(path, judgements, self.min_confidence).to_numpy()
        # One row's no outweighs another's yes.
        pairs = pd.MultiIndex.from_frame(links)
        is_rejected = pairs.isin(pairs[reasons == certainty.NO])
        counts = Counter(reasons[(reasons != "") & ~is_rejected]) + Counter({certainty.NO: int(is_rejected.sum())})
        if counts:
            listed = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
            advice = "; --links-min-confidence P takes those with a confidence of P" * (set(counts) != {certainty.NO})
            log.warning("%s: some rows are no known links (%s)%s", path, listed, advice)
            self.left_out.update(counts)
        links = links[(reasons == "") & ~is_rejected]
        for graph, ends in links.items():
            if (empty := ends == "").any():
                raise InputError(path, empty.idxmax(), f"nothing in the column {graph}")
        return Part(path, links)


def _of_pair(exported: pd.DataFrame, graphs: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return an export's links between these two graphs, and their whole rows."""
    forth, back = (exported[(exported[["graph", "other_graph"]] == own).all(axis=1)] for own in (graphs, graphs[::-1]))
    ends = [forth[list(ENDS)].set_axis(graphs, axis=1), back[list(ENDS[::-1])].set_axis(graphs, axis=1)]
    return pd.concat(ends), pd.concat([forth, back])


def _ends_and_rest(table: Table, columns: list[str], graphs: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    for column in columns:
        table.refuse_repeated(column)
    extra = [own for own in table.filled_columns() if own not in columns and own != UNNAMED.format(1)]
    rest = certainty.with_judgement_named(table.cells.drop(columns=columns), extra)
    if not table.header_line and not all(map(certainty.is_judgement, rest)):
        cause = "expected two columns of ids, and perhaps one of confidences or verdicts"
        raise InputError(table.path, table.cells.index[0], f"{len(table.columns)} columns and no header; {cause}")
    return table.cells[columns].set_axis(graphs, axis=1), rest


def _table(grid: Grid, sides: Sequence[Side]) -> Table:
    """Return a table of links under its header, if it has one. Above the first id there may be titles too."""
    if not grid.rows:
        raise InputError(grid.path, None, "holds no link that says two entities are the same")
    if (row := grid.header_with([side.graph for side in sides])) is not None:
        return grid.under_header(row)
    has_id = (any(cell in side.names.index for side in sides for cell in cells) for cells in grid.top)
    start = next((row for row, found in enumerate(has_id) if found), 0)
    if headers := [row for row in range(start) if filled(grid.top[row]) > 1]:
        return grid.under_header(max(headers, key=lambda row: filled(grid.top[row])))
    width = max(2, *(place + 1 for cells in grid.top[start:] for place, cell in enumerate(cells) if cell))
    headings = [UNNAMED.format(place + 1) for place in range(width)]
    return Table(grid.path, grid.name, grid.table(start, dict(zip(headings, range(width), strict=True)), width))
