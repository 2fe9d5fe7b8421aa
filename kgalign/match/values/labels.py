"""The label that one field puts before its codes, such as ISBN, and that another field leaves out."""

import pandas as pd

LABELLED_CODE = r"^([A-Za-z]{2,8})[ :.#-]*(\d[\d -]{3,}[\dXx])$"
MIN_BARE_CODES = 3


def optional_labels(table: pd.DataFrame) -> list[str]:
    """Return the labels, in lower case, whose codes also occur bare. `table` has `attribute` and `value`."""
    parts = _labelled(table)
    if parts.empty:
        return []
    occurs_bare = _without_separators(parts[1]).isin(_without_separators(table["value"]))
    counts = parts[0][occurs_bare].str.lower().value_counts()
    return sorted(counts.index[counts >= MIN_BARE_CODES])


def without_labels(table: pd.DataFrame, labels: list[str]) -> pd.Series:
    """Return the column `value` with these labels taken off its codes."""
    if not labels:
        return table["value"]
    parts = _labelled(table)
    return parts[1][parts[0].str.lower().isin(labels)].reindex(table.index).fillna(table["value"])


def _labelled(table: pd.DataFrame) -> pd.DataFrame:
    """Return the label and the code of each value that has both. A name, which has no `attribute`, has neither."""
    values = table["value"]
    return values[values.str.fullmatch(LABELLED_CODE) & table["attribute"].notna()].str.extract(LABELLED_CODE)


def _without_separators(values: pd.Series) -> pd.Series:
    return values.str.replace("[ -]", "", regex=True)
