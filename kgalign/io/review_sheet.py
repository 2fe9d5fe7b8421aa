"""The spreadsheet that goes to a reviewer with an empty column `decision`, and comes back filled in."""

from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.io.parts import normalised_names
from kgalign.io.tables.delimited import save_spreadsheet_csv, save_spreadsheet_tsv
from kgalign.io.tables.excel import WORKBOOKS, file_and_sheet, save_worksheet
from kgalign.io.tables.formats import read_grid
from kgalign.reviews.case_table import CaseTable
from kgalign.reviews.decisions import ACCEPT, ENDS, PAIR, REJECT
from kgalign.reviews.splitting import SPLIT
from kgalign.reviews.verdicts import MAX_COMMENT_LENGTH, UNSURE
from kgalign.text.cells import RETYPED, guarded, unguarded

REQUIRED_COLUMNS = ("decision", "graph", "id", "other_graph", "other_id")
COMMENT = "comment"
MARK_COLUMN = "written_for"
SPELLINGS = {ACCEPT: ACCEPT, "accepted": ACCEPT, "yes": ACCEPT, REJECT: REJECT, "rejected": REJECT, "no": REJECT}
SPLIT_OTHER = "split other"
SPELLINGS |= {SPLIT: SPLIT, SPLIT_OTHER: SPLIT_OTHER}
SPELLINGS |= dict.fromkeys([UNSURE, "not sure", "maybe", "?", "don't know", "don’t know", "unknown", "unclear"], UNSURE)
SKIPPED = ("", "skip", "skipped")
GUIDE_TITLE = "How to fill this in"
GUIDE = [
    "Each row shows two records that may be the same thing. Write what you think in the first column.",
    f"{ACCEPT}: they are the same. {REJECT}: they are not. {UNSURE}: you cannot tell. An empty cell decides nothing.",
    f"{SPLIT}: the first record belongs with none of those that it is linked to. {SPLIT_OTHER}: the second does not.",
    "A comment is kept with your answer. One with no answer counts as unsure.",
    "The confidence is the probability, from 0 to 1, that the two are the same. The evidence says why.",
    "Columns that begin with 1st and 2nd hold the two records' corresponding fields. The rest is under about.",
    "You may sort and delete rows. Leave the graphs, the ids and written_for as they are.",
]


def save_cases(cases: CaseTable, path: Path, mark: str) -> None:
    """Write the cases, each with the `mark` of the data whose ids they use, and say how to fill them in."""
    suffix = path.suffix.lower()
    between = "\n" if suffix == ".xlsx" else " | "
    table, differences = cases.with_columns()
    for name in ("about", "other_about"):
        table[name] = pd.array([between.join(filter(None, lines)) for lines in table[name]], "str")
    table.insert(0, "decision", "")
    table.insert(table.columns.get_loc("evidence") + 1, COMMENT, "")
    table[MARK_COLUMN] = mark
    if suffix == ".xlsx":
        guide = [*GUIDE, "Where two such fields differ, their cells are tinted."]
        save_worksheet(table, path, [ACCEPT, REJECT, UNSURE, SPLIT, SPLIT_OTHER], differences, {GUIDE_TITLE: guide})
        return
    # A line above the header would stop other programs, so the guide is a column.
    guide = GUIDE if len(table) >= len(GUIDE) else [" ".join(GUIDE)]
    table[GUIDE_TITLE] = pd.Series(guide, dtype="str").reindex(table.index, fill_value="")
    table["evidence"] = table["evidence"].str.replace("\n", " ")
    # The file comes back from a spreadsheet, which must not have made 7 of the id 007.
    table = table.assign(**{name: guarded(table[name], RETYPED) for name in [*PAIR, *differences]})
    if suffix == ".csv":
        save_spreadsheet_csv(table, path, guard_numbers=True)
    else:
        save_spreadsheet_tsv(table, path, guard_numbers=True)


def read_decisions(path: Path, entities: pd.DataFrame, mark: str, encoding: str) -> pd.DataFrame:
    """Return PAIR, `decision` and `comment` of each row that has a decision or a comment, by line number.

    A name that is given must be the entity's own, and a mark that is given must be `mark`, that of the present data.
    The entity that a row would SPLIT off comes first, and needs no other.
    """
    table = read_grid(path, encoding, REQUIRED_COLUMNS).named(REQUIRED_COLUMNS, [*PAIR, COMMENT, MARK_COLUMN])
    if table is None:
        cause = f"no header row; expected one that names the columns {', '.join(REQUIRED_COLUMNS)}"
        raise InputError(path, None, cause)
    table = _decided_rows(path, table.assign(comment=table.get(COMMENT, "")))
    _check_mark(path, table, mark)
    table = table.reindex(columns=[*PAIR, "decision", COMMENT], fill_value="").astype("str")
    file, _ = file_and_sheet(path)
    if file.suffix.lower() not in WORKBOOKS:
        table = table.assign(**{name: unguarded(table[name], RETYPED) for name in PAIR})
    for own, other in zip(ENDS["x"], ENDS["y"], strict=True):
        table[own] = table[own].mask(table["decision"] == SPLIT_OTHER, table[other])
        table[other] = table[other].mask(table["decision"].isin([SPLIT, SPLIT_OTHER]), table[own])
    table["decision"] = table["decision"].replace(SPLIT_OTHER, SPLIT)
    names = entities.set_index(["graph", "id"])["name"]
    table["name"] = _checked_names(path, table["graph"], table["id"], table["name"], names)
    table["other_name"] = _checked_names(path, table["other_graph"], table["other_id"], table["other_name"], names)
    is_loop = (
        (table["graph"] == table["other_graph"]) & (table["id"] == table["other_id"]) & (table["decision"] != SPLIT)
    )
    if is_loop.any():
        raise InputError(path, is_loop.idxmax(), "the two are one and the same entity, and a link joins two")
    return table


def _decided_rows(path: Path, table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that have a decision, with that spelled in one way."""
    written = table["decision"].str.lower()
    written = written.mask(written.isin(SKIPPED) & (table[COMMENT] != ""), UNSURE)
    table = table.assign(decision=written.map(SPELLINGS))[~written.isin(SKIPPED)]
    is_unknown = table["decision"].isna()
    if is_unknown.any():
        line = is_unknown.idxmax()
        expected = f"{ACCEPT}, {REJECT}, {UNSURE}, {SPLIT}, {SPLIT_OTHER} or an empty cell"
        raise InputError(path, line, f"the decision is {written[line]!r}, expected {expected}")
    is_too_long = table[COMMENT].astype("str").str.len() > MAX_COMMENT_LENGTH
    if is_too_long.any():
        raise InputError(path, is_too_long.idxmax(), f"the comment has over {MAX_COMMENT_LENGTH:,} characters")
    return table


def _check_mark(path: Path, table: pd.DataFrame, mark: str) -> None:
    if MARK_COLUMN not in table:
        return
    is_stale = ~table[MARK_COLUMN].isin(["", mark])
    if is_stale.any():
        cause = "this row was written for other data than the dataset now holds, so its ids may name other entities"
        advice = f"write a new sheet, or check the row and clear its {MARK_COLUMN}"
        raise InputError(path, is_stale.idxmax(), f"{cause}; {advice}")


def _checked_names(path: Path, graphs: pd.Series, ids: pd.Series, written: pd.Series, names: pd.Series) -> pd.Series:
    """Return the entities' present names. An unknown entity, or another name in the sheet, is an error."""
    present = names.reindex(pd.MultiIndex.from_arrays([graphs, ids])).set_axis(ids.index)
    is_wrong = present.isna() | ((written != "") & (normalised_names(written) != present))
    if is_wrong.any():
        line = is_wrong.idxmax()
        if pd.isna(present[line]):
            raise InputError(path, line, f"the graph {graphs[line]!r} has no entity with the id {ids[line]!r}")
        cause = f"{graphs[line]}:{ids[line]} is named {present[line]!r}, not {written[line]!r}"
        raise InputError(path, line, f"{cause}; if it is the entity that you mean, clear the name")
    return present
