"""Columns that point to entities: foreign keys, and the ends of edges."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from kgalign.core.errors import InputError
from kgalign.core.settings import Columns
from kgalign.readers.sources.headings import IDS, is_numbering
from kgalign.readers.sources.statements import among
from kgalign.readers.sources.tabular.spaces import GENERIC_KEYS, Space
from kgalign.readers.table import Table, each_value, find, words

NO_REFERENCE = ("null", "none", "na", "n/a", "nan", "0", "-1", "-")  # unless an entity has this id
WITHIN_A_TABLE = re.compile(r"(parent|manager|boss|supervisor|reports to|spouse|mother|father|mentor|friend)( id)?")
IRREGULAR_PLURALS = {"person": "people", "child": "children", "man": "men", "woman": "women"}
_KEY_WORDS = re.compile(r"^(id|fk) | (ids?|key|uuid|fk|ref|no|nr|number|code)$|(?<=\w{4})id$")
# The share of a column's values that must be a table's ids: where its heading names the table, and where it does not.
NAMED_SHARE, UNNAMED_SHARE = 0.5, 0.95
COVERED_SHARE = 0.6  # of a table's row numbers that a column must use, if nothing else says where it points


@dataclass(frozen=True)
class Target:
    """Where a column points: to the ids of a space, or to another `column` that tells its entities apart."""

    space: Space
    column: str | None = None

    @cached_property
    def _lookup(self) -> pd.Series:
        """The entity's own id for each value of `column`."""
        members = [own for own in self.space.members if self.column in own.records.table.columns]
        found = pd.concat([own.ids.set_axis(own.records.table.cells[self.column]) for own in members])
        return found[(found.index != "") & ~found.index.duplicated(keep=False)]

    def has(self, values: pd.Series) -> pd.Series:
        return among(values, self._lookup.index.to_series() if self.column else self.space.ids)

    def cleaned(self, values: pd.Series) -> pd.Series:
        """Drop what stands for no reference, and the ".0" that pandas gives the ids in a column with gaps."""
        values = values.where(self.has(values), values.str.replace(r"^(\d+)\.0$", r"\1", regex=True))
        return values[self.has(values) | ~values.str.lower().isin(NO_REFERENCE)]

    def ids(self, values: pd.Series) -> pd.Series:
        """Return the entities' ids. A value that no row has becomes an entity of the space."""
        own = values.map(self._lookup).fillna(values) if self.column else values
        return self.space.prefix + own.astype("str")

    def share(self, values: pd.Series) -> float:
        cleaned = self.cleaned(values)
        return float(self.has(cleaned).mean()) if len(cleaned) else 0.0

    def __str__(self) -> str:
        return f"{self.space.name}.{self.column}" if self.column else self.space.name


def table_named_by(heading: str, tables: Sequence[str]) -> str | None:
    """Return the table that a heading such as company_id or BillingCompany names, if one fits best."""
    noun = _KEY_WORDS.sub("", words(heading)).rpartition(" ")[2]
    if not noun or words(heading) in IDS:
        return None
    forms = {noun, IRREGULAR_PLURALS.get(noun), noun[:-1] + "ies", *(noun + end for end in ("s", "es", "n", "en", "e"))}
    said = set(words(heading).split())
    fitting = {table: words(table).split() for table in tables if forms & set(words(table).split())}
    unsaid = {table: sum(word not in said and word not in forms for word in own) for table, own in fitting.items()}
    best = [table for table in unsaid if unsaid[table] == min(unsaid.values())]
    return best[0] if len(best) == 1 else None


def stated_targets(table: Table, spaces: Sequence[Space], said: Columns) -> dict[str, Target | None]:
    """Return where the user says that this table's columns point. None is nowhere."""
    return {
        column: _target(table.path, text, spaces) if text else None
        for wanted, text in said.foreign_keys.items()
        for column in table.chosen([wanted])
    }


def foreign_keys(table: Table, columns: Sequence[str], spaces: Sequence[Space], own: Space | None) -> dict[str, Target]:
    """Find those of `columns` that hold the ids of a table, by their headings and their values."""
    found = {}
    for column in columns:
        values = each_value(table.cells[column])
        if target := _by_heading(column, values, spaces, own) or _by_values(column, values, spaces, own):
            # A copy of the row's own id, or of its name, points nowhere.
            is_own = [member.ids for member in target.space.members if member.records.table is table]
            if not is_own or (target.ids(values) != target.space.prefix + is_own[0][values.index]).mean() > 0.5:
                found[column] = target
    return found


def end_ids(path: Path, column: str, values: pd.Series, spaces: Sequence[Space]) -> pd.Series:
    """Return the entities' ids for a column whose table nobody named. It may hold their ids, or their names."""
    if not spaces or values.empty:
        return values
    holders = pd.DataFrame({number: among(values, space.ids) for number, space in enumerate(spaces)})
    if holders.any(axis=1).mean() < 0.5 and (named := _by_name(path, column, values, spaces)) is not None:
        return named
    if not spaces[0].prefix:
        return values
    table = table_named_by(column, [space.name for space in spaces])
    fitting = [space for space in spaces if space.name == table] or [spaces[n] for n in holders if holders[n].all()]
    if len(fitting) == 1:
        return fitting[0].prefix + values
    if (unclear := (holders.sum(axis=1) > 1).to_numpy()).any():
        first = unclear.argmax()
        tables = " and ".join(spaces[n].name for n in holders if holders[n].iloc[first])
        cause = f"the {column} {values.iloc[first]!r} is an id in {tables}"
        raise InputError(path, values.index[first], f"{cause}; say which with --foreign-key GRAPH={column}:TABLE")
    prefixes = holders.idxmax(axis=1).map(lambda number: spaces[number].prefix).where(holders.any(axis=1), "")
    return prefixes.astype("str") + values


def _target(path: Path, text: str, spaces: Sequence[Space]) -> Target:
    table, _, wanted = text.rpartition(".")
    for space in spaces:
        if space.is_called(text):
            return Target(space)
        if space.is_called(table) and (column := find(wanted, space.members[0].records.table.columns)):
            return Target(space, None if (column,) == space.members[0].key else column)
    known = ", ".join(space.name for space in spaces)
    raise InputError(path, None, f"--foreign-key names {text!r}, and the tables of entities are: {known or 'none'}")


def _by_heading(column: str, values: pd.Series, spaces: Sequence[Space], own: Space | None) -> Target | None:
    table = table_named_by(column, [space.name for space in spaces])
    targets = []
    for space in spaces:
        first = space.members[0]
        key = words(" ".join(first.key))
        is_like_key = key not in GENERIC_KEYS and f" {words(column)}".endswith(f" {key}")
        if space.name == table or is_like_key or (space is own and WITHIN_A_TABLE.fullmatch(words(column))):
            # company_code points to the column `code`, if there is one, and not to the id.
            others = [other for other in first.records.table.columns if other not in first.key]
            same = [other for other in others if f" {words(column)}".endswith(f" {words(other)}") and space is not own]
            targets += [Target(space, other) for other in same if first.records.table.is_unique(other)] or [
                Target(space)
            ]
    return next((target for target in targets if target.share(values) >= NAMED_SHARE), None)


def _by_values(column: str, values: pd.Series, spaces: Sequence[Space], own: Space | None) -> Target | None:
    """Return the one table whose ids the values are. Small numbers are ids of any table, so they need more."""
    fitting = [Target(space) for space in spaces if Target(space).share(values.head(100)) >= NAMED_SHARE]
    fitting = [target for target in fitting if target.share(values) >= UNNAMED_SHARE]
    if fitting and fitting[0].cleaned(values).str.fullmatch(r"\d{1,6}").all():
        fitting = [
            target
            for target in fitting
            if is_numbering(column)
            and target.space is not own
            and among(target.space.ids, target.cleaned(values)).mean() >= COVERED_SHARE
        ]
    elif fitting and values.str.len().max() < 2:  # One letter is a grade or a size as often as an id.
        return None
    return fitting[0] if len(fitting) == 1 else None


def _by_name(path: Path, column: str, values: pd.Series, spaces: Sequence[Space]) -> pd.Series | None:
    members = [(space, member) for space in spaces for member in space.members if member.names is not None]
    tables = [pd.DataFrame({"name": member.names, "id": space.prefix + member.ids}) for space, member in members]
    if not tables or among(values, (named := pd.concat(tables).drop_duplicates())["name"]).mean() < 0.5:
        return None
    shared = named["name"].duplicated(keep=False)
    if (unclear := among(values, named["name"][shared]).to_numpy()).any():
        cause = f"the {column} {values.iloc[unclear.argmax()]!r} is the name of several entities; give its id"
        raise InputError(path, values.index[unclear.argmax()], cause)
    return values.map(named[~shared].set_index("name")["id"]).fillna(values).astype("str")
