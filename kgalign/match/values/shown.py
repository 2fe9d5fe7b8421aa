"""The values that an explanation shows."""

from collections.abc import Iterable

import pandas as pd

from kgalign.data.arrays import Reals
from kgalign.data.dataset import Rows
from kgalign.match.values.comparison import FieldComparison

SHOWN_VALUES = 5  # An explanation lists this many values that speak for a link, and as many against.
TEXT_COLUMNS = ("field", "value", "other field", "other value")


def heaviest_values(x: Rows, y: Rows, weights_by_field: Iterable[tuple[FieldComparison, Reals]]) -> pd.DataFrame:
    """Return the values that weigh most for each pair and most against it, given each field's weight for each pair."""
    tables = [pd.DataFrame({"x": x[:0], "y": y[:0], "weight": 0.0} | dict.fromkeys(TEXT_COLUMNS, ""))]
    for comparison, weights in weights_by_field:
        rows = comparison.comparable(x, y)
        if not len(rows):
            continue
        _, left, right = comparison.closest(x[rows], y[rows])
        texts = (
            comparison.left.caption,
            comparison.left.as_written(left),
            comparison.right.caption,
            comparison.right.as_written(right),
        )
        columns = {"x": x[rows], "y": y[rows], "weight": weights[rows].astype(float).round(2)}
        tables.append(pd.DataFrame(columns | dict(zip(TEXT_COLUMNS, texts, strict=True))))
    table = pd.concat(tables, ignore_index=True).sort_values("weight", key=abs, ascending=False, kind="stable")
    table = table[table["weight"] != 0]
    return table.groupby(["x", "y", table["weight"] > 0]).head(SHOWN_VALUES)
