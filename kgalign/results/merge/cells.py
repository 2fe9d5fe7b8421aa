"""What each distinct cell of the sources stands for: its typed value, and the texts by which it is compared."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time
from typing import Any

import numpy as np
import pandas as pd

from kgalign.results.merge.sources import Sources
from kgalign.text import missing, numbers, value_types
from kgalign.text.cell_reading import cleaned
from kgalign.text.literals import MAX_CHARACTERS, ColumnFormat, read_values
from kgalign.text.placeholders import is_placeholder
from kgalign.text.value_types import BOOLEAN, DATE, DATETIME, FLOAT, INTEGER, TEXT

FIELD = ["graph", "attribute"]
CELL = [*FIELD, "value"]
FULL_DATE_DIGITS = 8


def read_cells(values: pd.DataFrame, sources: Sources, of: str) -> pd.DataFrame:
    """Return each distinct CELL among the values of an "entity" or a "fact", with how it is read.

    `text` is the same for all spellings of a value, and empty for a placeholder. A filler, such as 99999 among
    numbers, `is_doubtful`. A date has a `day` and whether it `is_full_date`, and a number has a `number`. `type` and
    `decimal_mark` are the attribute's.
    """
    cells = values[CELL].drop_duplicates(ignore_index=True)
    cells["field"] = cells.groupby(FIELD).ngroup()
    graphs = dict(zip(cells["field"], pd.factorize(cells["graph"])[0].tolist(), strict=True))
    literals, formats = read_values(cells.assign(entity=cells.index), graphs=graphs)
    literals = literals.reindex(cells.index)
    cells["text"] = literals["text"].astype("str").str.replace(" ", "").fillna("")
    cells["number"] = literals["number"].astype(float)
    cells["day"] = literals["day"].astype(float)
    cells["is_full_date"] = cells["day"].notna() & (cells["text"].str.len() == FULL_DATE_DIGITS)
    cells["is_doubtful"] = False

    unread = cells[cells["text"] == ""]
    might_be_real = [_might_be_real(*cell) for cell in zip(unread["value"], unread["field"].map(formats), strict=True)]
    doubtful = unread.index[np.array(might_be_real, bool)]
    cells.loc[doubtful, "text"] = cells["value"][doubtful]
    cells.loc[doubtful, "is_doubtful"] = True

    has_comma = cells["value"].str.contains(",", regex=False).groupby(cells["field"]).transform("any")
    marks = cells["field"].map({field: found.decimal_mark for field, found in formats.items()})
    cells["decimal_mark"] = marks.where(has_comma, ".")
    cells["type"] = _attribute_types(cells, sources, of)
    cells.loc[(cells["type"] != TEXT) & cells["value"].str.lower().isin(missing.IN_TYPED_COLUMN), "text"] = ""
    return cells.drop(columns="field")


def with_typed_values(cells: pd.DataFrame) -> pd.DataFrame:
    """Give the cells of each `property` one `type`, and add their `typed` values.

    Two cells are the `same` if they are spellings of one typed value. A placeholder's is empty.
    """
    types = np.full(len(cells), TEXT, object)
    typed = cells["value"].to_numpy(object, copy=True)
    is_real = (cells["text"] != "").to_numpy()
    might_be_typed = (cells["type"] != TEXT).groupby(cells["property"]).transform("any")
    for rows in cells[might_be_typed].groupby("property").groups.values():
        real = rows[is_real[rows]]
        types[rows], typed[real] = _typed(cells.loc[real])
    # The texts of long or non-Latin values leave out too much to tell which are one.
    is_plain = cells["value"].str.isascii() & (cells["value"].str.len() <= MAX_CHARACTERS)
    same = cells["text"].where(is_plain, cells["value"].str.lower()).to_numpy(object, copy=True)
    same[types != TEXT] = list(map(str, typed[types != TEXT]))
    same[~is_real] = ""
    return cells.assign(type=pd.array(types, "str"), typed=pd.Series(typed, dtype=object), same=pd.array(same, "str"))


def moment(value: str, day: float) -> datetime:
    """Return the time that a cell spells in ISO's form, or else the start of its `day`. Raise ValueError for none."""
    if ":" in value or np.isnan(day):
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            if np.isnan(day):
                raise
    return datetime.combine(date.fromordinal(int(day)), time())


def with_zone(when: datetime) -> datetime:
    return when if when.tzinfo else when.replace(tzinfo=UTC)


def _might_be_real(cell: str, found: ColumnFormat) -> bool:
    """Say whether a cell that the matcher reads as missing may yet be a value, as 99999 or a lone sign may."""
    cell = cleaned(cell)
    if is_placeholder(cell, found.code_length, could_be_name=found.kind == "text"):
        return False
    return found.kind == "number" or not any(map(str.isdigit, cell))


def _attribute_types(cells: pd.DataFrame, sources: Sources, of: str) -> pd.Series:
    """Return the type of each cell's attribute. A file's column that only its placeholders made text is read again."""
    stored = sources.details.value_types
    types = cells[FIELD].merge(stored[stored["of"] == of], how="left", on=FIELD)["type"].fillna(TEXT)
    is_placeholder = cells["text"] == ""
    is_unusual = is_placeholder & ~cells["value"].str.lower().isin(missing.IN_TYPED_COLUMN)
    is_open = (types == TEXT) & ~cells["graph"].isin(sources.own_graphs)
    is_open &= is_unusual.groupby(cells["field"]).transform("any")
    for _, own in cells[is_open].groupby("field"):
        types[own.index] = value_types.type_of_texts(own["value"][own["text"] != ""])
    return types


def _typed(cells: pd.DataFrame) -> tuple[str, list[Any]]:
    """Return the narrowest type that holds all the cells of one property, and their values in it."""
    types = set(cells["type"])
    value_type = value_types.common_type(types)
    if types == {DATE, TEXT} and cells["is_full_date"].all():
        value_type = DATE
    try:
        return value_type, _CONVERTERS[value_type](cells)
    except (ValueError, OverflowError):
        return TEXT, cells["value"].tolist()


def _floats(cells: pd.DataFrame) -> list[float]:
    return list(map(_float, cells["value"].tolist(), cells["decimal_mark"].tolist()))


def _float(cell: str, decimal_mark: str) -> float:
    if decimal_mark == "." and "," not in cell:
        number = float(cell)
    else:
        amount = numbers.read_amount(cell, decimal_mark, is_accounting=False)
        number = float(amount.value) if amount else np.nan
    if not np.isfinite(number):
        raise ValueError(f"{cell!r} is no number")
    return number


def _moments(cells: pd.DataFrame) -> list[datetime]:
    """Return the cells as times. If some have a zone, the others are taken to be in UTC."""
    moments = list(map(moment, cells["value"].tolist(), cells["day"].tolist()))
    return list(map(with_zone, moments)) if any(when.tzinfo for when in moments) else moments


_CONVERTERS: dict[str, Callable[[pd.DataFrame], list[Any]]] = {
    TEXT: lambda cells: cells["value"].tolist(),
    INTEGER: lambda cells: list(map(int, cells["value"].tolist())),
    FLOAT: _floats,
    BOOLEAN: lambda cells: (cells["value"].str.lower() == "true").tolist(),
    DATE: lambda cells: [when.date() for when in _moments(cells)],
    DATETIME: _moments,
}
