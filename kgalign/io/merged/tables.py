"""A merged graph as a folder of TSV or Parquet tables."""

import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from kgalign.io.merged.file_names import node_file_stems
from kgalign.io.tables.formats import save_table
from kgalign.text.cells import as_text, guarded

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=as_text)


def save_tables(
    tables: Mapping[str, pd.DataFrame], nodes: Mapping[str, pd.DataFrame], folder: Path, format: str
) -> None:
    """Write the tables under their names, and those of the `nodes` under names that are made from their labels."""
    by_stem = {stem: nodes[label] for label, stem in node_file_stems(nodes).items()}
    for stem, table in {**tables, **by_stem}.items():
        save_table(table if format == "parquet" else _as_text(table), folder / f"{stem}.{format}", format)


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with lists as JSON, dates in ISO's form, and headings that no spreadsheet runs."""
    table = table.copy()
    for name, cells in table.items():
        if cells.dtype in (object, bool, "boolean"):
            table[name] = pd.Series(map(_cell, cells.to_numpy(object, na_value=None)), table.index, "str")
    return table.set_axis(guarded(pd.Series(table.columns, dtype="str")), axis=1)


def _cell(value: object) -> str:
    return _ENCODER.encode(value) if isinstance(value, list) else as_text(value)
