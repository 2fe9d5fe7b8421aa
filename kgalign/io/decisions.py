"""A reviewer's spreadsheet."""

from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.io.assemble import tidy
from kgalign.io.grid import read_grid
from kgalign.io.workbooks import WORKBOOKS, file_of
from kgalign.reviews.decisions import ACCEPT, PAIR, REJECT
from kgalign.text.cells import RETYPED, unguarded

NEEDED = ("decision", "graph", "id", "other_graph", "other_id")
MARK = "written_for"
WORDS = dict.fromkeys([ACCEPT, "accepted", "yes"], ACCEPT) | dict.fromkeys([REJECT, "rejected", "no"], REJECT)


def read_decisions(path: Path, entities: pd.DataFrame, mark: str, encoding: str) -> pd.DataFrame:
    """Return PAIR and `decision` of each row that has one, by line number.

    A name that is given must be the entity's own, and a mark that is given must be `mark`, that of the present data.
    """
    table = read_grid(path, encoding, NEEDED).named(NEEDED, [*PAIR, MARK])
    if table is None:
        raise InputError(path, None, f"no header row; expected one that names the columns {', '.join(NEEDED)}")
    words = table["decision"].str.lower()
    table = table.assign(decision=words.map(WORDS))[~words.isin(["", "skip", "skipped"])]
    if (wrong := table["decision"].isna()).any():
        line = wrong.idxmax()
        raise InputError(path, line, f"the decision is {words[line]!r}, expected {ACCEPT}, {REJECT} or an empty cell")
    if MARK in table and (wrong := ~table[MARK].isin(["", mark])).any():
        cause = "this row was written for other data than the dataset now holds, so its ids may name other entities"
        raise InputError(path, wrong.idxmax(), f"{cause}; write a new sheet, or check the row and clear its {MARK}")
    table = table.reindex(columns=[*PAIR, "decision"], fill_value="").astype("str")
    if file_of(path)[0].suffix.lower() not in WORKBOOKS:
        table = table.assign(**{name: unguarded(table[name], RETYPED) for name in PAIR})
    names = entities.set_index(["graph", "id"])["name"]
    for side in ("", "other_"):
        graph, key, name = (table[side + column] for column in ("graph", "id", "name"))
        present = names.reindex(pd.MultiIndex.from_arrays([graph, key])).set_axis(table.index)
        if (wrong := present.isna() | ((name != "") & (tidy(name) != present))).any():
            line = wrong.idxmax()
            if pd.isna(present[line]):
                raise InputError(path, line, f"the graph {graph[line]!r} has no entity with the id {key[line]!r}")
            cause = f"{graph[line]}:{key[line]} is named {present[line]!r}, not {name[line]!r}"
            raise InputError(path, line, f"{cause}; if it is the entity that you mean, clear the name")
        table[side + "name"] = present
    if (wrong := table["graph"] == table["other_graph"]).any():
        raise InputError(path, wrong.idxmax(), "both entities are of one graph, and a link joins two")
    return table
