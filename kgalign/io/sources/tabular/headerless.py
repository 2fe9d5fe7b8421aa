"""Telling whether the first row of a table of two or three columns is a fact, from the values below it."""

import re
from dataclasses import dataclass

from kgalign.io.parts import FACT_COLUMNS
from kgalign.io.sources.tabular.kinds import MAX_SMALL_TABLE_ROWS
from kgalign.io.tables.grid import Grid, shape

Headings = tuple[str, ...]
IS_HEADER: Headings = ()
EDGE_LIST = ("source", "target")

_WEIGHT = re.compile(r"-?\d*\.?\d+([eE][+-]?\d+)?|\{.*\}")  # networkx writes a dict of weights.


@dataclass(frozen=True)
class FirstRow:
    cells: list[str]
    below: list[list[str]]
    """The other rows that are as wide as the first."""

    @classmethod
    def of(cls, grid: Grid, row: int, width: int) -> "FirstRow":
        first = (grid.top[row] + [""])[:width]
        below = [[cell.strip() for cell in cells[:width]] for _, cells in grid.rows[row + 1 :] if len(cells) >= width]
        return cls(first, [cells for cells in below if cells != first])

    def columns(self, stated_kind: str | None) -> Headings | None:
        """Return the headings that the table lacks, IS_HEADER if this row is its header, and None if it is unclear."""
        return self._pair_columns(stated_kind) if len(self.cells) == 2 else self._triple_columns(stated_kind)

    def stands_out(self) -> bool:
        """Say whether, in some column, all cells but the first are written alike, as they are below a heading."""
        for place, cell in enumerate(self.cells):
            styles = set(map(_style, self._values_below(place)))
            if len(styles) == 1 and _style(cell) not in styles:
                return True
        return False

    def _values_below(self, place: int) -> set[str]:
        return {cells[place] for cells in self.below}

    def _pair_columns(self, stated_kind: str | None) -> Headings | None:
        start, end = self.cells
        starts = self._values_below(0)
        ends = self._values_below(1)
        is_chained = not (starts | {start}).isdisjoint(ends | {end})
        recurs = not (starts | ends).isdisjoint(self.cells)
        if recurs:
            return EDGE_LIST if is_chained or stated_kind == "edges" else IS_HEADER
        if stated_kind == "edges" and not self.stands_out():
            return EDGE_LIST
        return None if is_chained else IS_HEADER

    def _triple_columns(self, stated_kind: str | None) -> Headings | None:
        if stated_kind == "triples":
            return FACT_COLUMNS
        are_edges = stated_kind == "edges"
        first, middle, last = self.cells
        firsts = self._values_below(0)
        middles = self._values_below(1)
        lasts = self._values_below(2)

        has_weights = all(map(_WEIGHT.fullmatch, {last, *lasts}))
        middle_is_an_end = middle.isdigit() or not {middle, *middles}.isdisjoint({first, *firsts})
        if has_weights and (are_edges or middle_is_an_end):
            if are_edges or not all(map(str.isdigit, {last, *lasts})):
                return *EDGE_LIST, "weight"
            # Numbered triples have far fewer relations than objects.
            if len(middles) > len(lasts):
                return None

        relation_comes_last = not middles.isdisjoint(firsts) and lasts.isdisjoint(firsts) and len(middles) > len(lasts)
        if relation_comes_last:
            return (*EDGE_LIST, "relation") if are_edges and last in lasts else None

        # In a table of entities each row has an id of its own, and mostly a value of its own in the second column.
        row_count = len(self.below)
        has_own_ids = len(firsts) == row_count
        has_own_values = row_count > 2 and len(middles) > (row_count + 1) / 2
        is_like_entities = has_own_ids and has_own_values and firsts.isdisjoint(lasts)
        ends_recur = not (firsts | lasts).isdisjoint({first, last})
        if middle in middles or not self.below or (ends_recur and not is_like_entities):
            return FACT_COLUMNS
        if is_like_entities or (has_own_ids and row_count > MAX_SMALL_TABLE_ROWS):
            return IS_HEADER
        return None


def _style(cell: str) -> tuple[bool, ...]:
    return *shape(cell), cell[:1].isupper(), cell.isupper()
