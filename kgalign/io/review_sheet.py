"""Cases for a reviewer, as a spreadsheet with an empty column `decision`."""

from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.io.assemble import tidy
from kgalign.io.tables.excel import WORKBOOKS, file_of
from kgalign.io.tables.formats import save_table, save_worksheet
from kgalign.io.tables.grid import read_grid
from kgalign.reviews.decisions import ACCEPT, PAIR, REJECT
from kgalign.text.cells import RETYPED, guarded, unguarded

NEEDED = ("decision", "graph", "id", "other_graph", "other_id")
MARK = "written_for"
WORDS = dict.fromkeys([ACCEPT, "accepted", "yes"], ACCEPT) | dict.fromkeys([REJECT, "rejected", "no"], REJECT)


def save_cases(cases: pd.DataFrame, path: Path, mark: str) -> None:
    """Write the cases, each with the `mark` of the data whose ids they use."""
    suffix = path.suffix.lower()
    between = "\n" if suffix == ".xlsx" else " | "
    table = cases.assign(**{name: cases[name].map(between.join).astype("str") for name in ("about", "other_about")})
    table.insert(0, "decision", "")
    table["written_for"] = mark
    if suffix == ".xlsx":
        save_worksheet(table, path, [ACCEPT, REJECT])
    else:
        # The file comes back from a spreadsheet, which must not have made 7 of the id 007.
        table = table.assign(**{name: guarded(table[name], RETYPED) for name in PAIR})
        save_table(table, path, "csv" if suffix == ".csv" else "tsv", exact=True)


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
