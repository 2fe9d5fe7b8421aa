"""Cases for a reviewer, as a spreadsheet with an empty column `decision`."""

from pathlib import Path

import pandas as pd

from kgalign.io.sheets import save_table, save_worksheet
from kgalign.reviews.decisions import ACCEPT, PAIR, REJECT
from kgalign.text.cells import RETYPED, guarded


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
