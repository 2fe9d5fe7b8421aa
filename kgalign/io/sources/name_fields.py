"""Guessing which field of a record holds its name, or which fields hold the parts of a person's name."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd
import regex

from kgalign.io.sources import headings
from kgalign.io.tables.table import Table, each_value, find_heading, words

WHOLE_NAMES = ("full name", "fullname", "name", "display name")
MIN_DISTINCT_SHARE = 0.5  # A title that is mostly Mr or Dr is no name.
MIN_WHOLE_NAME_SHARE = 0.5  # A field of whole names is preferred to the parts if it is filled this often beside them.
MAX_SHARE_WITH_DIGITS = 0.5
SAMPLE_SIZE = 200
# A comma separates nothing in "Lumo, Inc.", and nor does the semicolon of "&amp;".
LIST_SEPARATOR = regex.compile(r"(?<!&#?\w{2,8});|\||\n")


def name_columns(table: Table, columns: Iterable[str]) -> list[str]:
    """Guess which of these columns hold the name."""
    return name_fields({column: each_value(table.cells[column]) for column in columns})


def name_fields(values: Mapping[str, pd.Series]) -> list[str]:
    """Guess the field that holds the name, or the fields that hold its parts. No cell of `values` is empty."""

    def is_varied(field: str) -> bool:
        return bool(values[field].nunique() > MIN_DISTINCT_SHARE * len(values[field]))

    if parts := _name_parts(values, headings.NAME_PAIRS):
        whole = find_heading(WHOLE_NAMES, (field for field in values if field not in parts))
        if whole and len(values[whole]) >= MIN_WHOLE_NAME_SHARE * len(values[parts[-1]]):
            return [whole]
        return parts
    fields = sorted(values)
    if not find_heading(WHOLE_NAMES, fields) and (parts := _name_parts(values, headings.BARE_NAME_PAIRS)):
        return parts
    for spelling in headings.NAMES:
        whole = find_heading([spelling], fields)
        if whole and (spelling == "name" or is_varied(whole)):
            return [whole]
    qualified = qualified_name_fields(fields)
    return qualified if len(qualified) == 1 and is_varied(qualified[0]) else []


def qualified_name_fields(fields: Iterable[str]) -> list[str]:
    """Return the fields such as product_name, which may name the record or something that it refers to."""
    return [field for field in fields if words(field).endswith(" name") and not headings.is_other_name(field)]


def listed_names(cells: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each name in the `value` of a field of further names, whose cells may be lists."""
    listed = cells.assign(value=cells["value"].map(LIST_SEPARATOR.split)).explode("value")
    return listed.assign(value=listed["value"].astype("str").str.strip())


def _name_parts(values: Mapping[str, pd.Series], pairs: Sequence[tuple[str, str]]) -> list[str]:
    """Return the fields of a person's given, middle and family names, by their usual headings or by one of `pairs`."""
    candidates = [(find_heading(headings.GIVEN_NAMES, values), find_heading(headings.FAMILY_NAMES, values))]
    candidates += [(find_heading([given], values), find_heading([family], values)) for given, family in pairs]
    for given, family in candidates:
        if given and family and _is_name_part(values, given, family) and _is_name_part(values, family, given):
            middle = find_heading(headings.MIDDLE_NAMES, values)
            parts = [given, middle, family] if middle else [given, family]
            # In Chinese and Japanese the family name comes first.
            return parts[::-1] if family == "姓" else parts
    return []


def _is_name_part(values: Mapping[str, pd.Series], field: str, other: str) -> bool:
    """Say whether a field holds words, and is no whole name that mostly has the `other` part in it."""
    cells = values[field]
    if cells.str.contains(r"\d").mean() > MAX_SHARE_WITH_DIGITS:
        return False
    if words(field) not in headings.NAMES:
        return True
    other_parts = set(values[other].str.casefold())
    step = len(cells) // SAMPLE_SIZE + 1
    sample = cells.sort_values().iloc[::step].str.casefold().tolist()
    holds_other = [" " in text and not other_parts.isdisjoint(text.replace(",", " ").split()) for text in sample]
    return sum(holds_other) <= len(sample) / 2
