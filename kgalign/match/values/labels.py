"""The label that a field puts before each of its codes, such as ISBN, which another field may leave out."""

import pandas as pd

LABELLED_CODE = r"^([A-Za-z]{2,8})[ :.#-]*(\d[\d -]{3,}[\dXx])$"


def without_labels(table: pd.DataFrame) -> pd.Series:
    """Return the column `value` without each label that is the only one of its `field`, in all fields that have it.

    Several labels in a field tell its codes apart, as the countries of VAT numbers do. A name has no `attribute`.
    """
    values = table["value"]
    parts = values[values.str.fullmatch(LABELLED_CODE) & table["attribute"].notna()].str.extract(LABELLED_CODE)
    labels = parts[0].str.casefold()
    fields = table["field"][parts.index]
    is_alone = labels.groupby(fields).transform("nunique") == 1
    is_usual = fields.map(fields.value_counts()) >= fields.map(table["field"].value_counts()) / 10
    is_redundant = is_usual & ~labels.isin(labels[~is_alone])
    return parts[1][is_redundant].reindex(values.index).fillna(values)
