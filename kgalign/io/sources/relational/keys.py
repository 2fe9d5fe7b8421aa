"""Which columns of a table of entities make its id, and whether the rows of one id are one entity."""

import re
from collections.abc import Collection, Sequence

import pandas as pd
from rapidfuzz import fuzz, utils

from kgalign.data.errors import InputError
from kgalign.io.sources.headings import is_id_heading
from kgalign.io.sources.name_fields import name_columns
from kgalign.io.sources.records import id_field, no_id_error
from kgalign.io.tables.table import Table, find_heading, words

BETWEEN_PARTS = "|"  # This joins the parts of an id that is made of several columns.
MIN_NAME_SIMILARITY = 75  # From this similarity, out of 100, two names are spellings of one.
MAX_CHECKED_IDS = 2000
MAX_CHECKED_NAMES_PER_ID = 20
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")


def guess_key(table: Table, foreign: Collection[str] = ()) -> tuple[str, ...]:
    """Return the id's columns, which are none of the `foreign` ones."""
    fields = [column for column in table.filled_columns if column not in foreign]
    unique = [column for column in fields if table.is_unique(column)]
    first = fields[0] if fields else ""
    numbered = [column for column in unique if re.search(r" (no|nr|number)$", words(column))]
    if first != table.columns[0] and foreign and not id_field(fields, unique, []):
        # The first column is another table's id. Nothing suggests that the next is this table's.
        name = name_columns(table, fields)
        mail = find_heading(("email", "e mail"), unique)
        if mail:
            return (mail,)
        if name and not table.cells.duplicated(name).any() and (table.cells[name] != "").all(axis=None):
            return tuple(name)
    if key := id_field(fields, unique, [first]):
        return (key,)
    # A first column that is called like an id is the id even where it repeats, unless each row has its own number.
    if is_id_heading(first):
        return (numbered[0] if numbered else first,)
    raise no_id_error(table.path, unique, ", or --table-kind GRAPH=edges if its rows are edges")


def ids_of(table: Table, key: Sequence[str]) -> pd.Series:
    """Return each row's id, which is made of the cells in the columns `key`."""
    return _concatenated([table.single(column) for column in key], BETWEEN_PARTS)


def names_of(table: Table, columns: Sequence[str]) -> pd.Series | None:
    """Return each row's name, for comparing rows. It is None if no columns hold the name."""
    if not columns:
        return None
    return _concatenated([table.cells[column] for column in columns], " ").str.strip()


def _concatenated(columns: Sequence[pd.Series], separator: str) -> pd.Series:
    first, *others = columns
    return first.str.cat(others, sep=separator) if others else first


def are_alike(name: str, other: str) -> bool:
    """Say whether two names could be one entity's: they are spelled alike, or begin with the same word."""
    name = utils.default_process(name)
    other = utils.default_process(other)
    return name.split()[:1] == other.split()[:1] or fuzz.token_set_ratio(name, other) >= MIN_NAME_SIMILARITY


def check_rows_of_one_id(table: Table, key: Sequence[str], ids: pd.Series, names: pd.Series | None) -> None:
    """Refuse a guessed key under which rows with unrelated names would become one entity.

    An id may have several rows, as after a join or in a list of aliases. But most further names must then be like
    another of that id, or have a date in common with it.
    """
    if names is None or ids.is_unique:
        return
    named = pd.DataFrame({"id": ids, "name": names})[names != ""].drop_duplicates()
    named = named[named["id"].duplicated(keep=False)]
    named = named[named["id"].isin(named["id"].drop_duplicates().sort_values().head(MAX_CHECKED_IDS))]
    rest = table.cells.loc[named.index]
    dates = dict(zip(rest.index, ({*filter(_DATE.fullmatch, cells)} for cells in rest.to_numpy()), strict=True))
    unrelated = []
    for _, own in named.groupby("id")["name"]:
        rows = list(own.head(MAX_CHECKED_NAMES_PER_ID).items())
        for line, name in rows:
            if not any(line != at and (are_alike(name, other) or dates[line] & dates[at]) for at, other in rows):
                unrelated.append(line)
    checked = named.groupby("id").head(MAX_CHECKED_NAMES_PER_ID)
    if len(unrelated) > len(checked) / 2:
        lines = named.index[named["id"] == named["id"][min(unrelated)]]
        cause = f"the id {named['id'][lines[0]]!r} has another name on line {lines[0]}"
        advice = f"if the two are one entity, say --id-column GRAPH={key[0]}, and else name the column that is the id"
        raise InputError(table.path, lines[1], f"{cause}; {advice}")
