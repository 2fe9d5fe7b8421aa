"""Reading back the tables of links that `export` and `review` write."""

import pandas as pd

from kgalign.io.links.formats.mappings import ENDS
from kgalign.io.tables.grid import Grid

COLUMNS = {"graph": "graph", "id": "subject", "other_graph": "other_graph", "other_id": "object"}
"""The headings in the file, and what each column is called once it is read."""


def read_own_table(grid: Grid) -> pd.DataFrame | None:
    """Return the mappings with their graphs and any columns that a user added, or None for another kind of table."""
    row = grid.header_with(COLUMNS)
    if row is None:
        return None
    names = {grid.top[row][place]: COLUMNS[name] for name, place in grid.places(row, list(COLUMNS)).items()}
    cells = grid.under_header(row).cells
    ends = cells[list(names)].rename(columns=names)
    others = cells.drop(columns=list(names)).rename(columns=str.casefold).drop(columns=list(ENDS), errors="ignore")
    table = ends[(ends != "").any(axis=1)].join(others)
    return table.assign(confidence=table.get("confidence", ""))
