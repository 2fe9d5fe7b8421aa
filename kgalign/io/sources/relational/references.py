"""Columns that point to entities: foreign keys, and the ends of edges."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.settings import Columns
from kgalign.io.sources.headings import IDS
from kgalign.io.sources.relational.id_spaces import GENERIC_KEYS, IdSpace
from kgalign.io.sources.statements import among
from kgalign.io.tables.table import Table, each_value, find, words

NO_REFERENCE = ("null", "none", "na", "n/a", "nan", "0", "-1", "-")  # unless an entity has this id
WITHIN_A_TABLE = re.compile(r"(parent|manager|boss|supervisor|reports to|spouse|mother|father|mentor|friend)( id)?")
IRREGULAR_PLURALS = {"person": "people", "child": "children", "man": "men", "woman": "women"}
_KEY_WORDS = re.compile(r"^(id|fk) | (ids?|key|uuid|fk|ref|no|nr|number|code)$|(?<=\w{4})id$")
# The share of a column's values that must be a table's ids: where its heading names the table, and where it does not.
NAMED_SHARE, UNNAMED_SHARE = 0.5, 0.95
# What a table may be called whose rows play one of these roles.
PEOPLE = ("user", "person", "employee")
ROLES: dict[str, tuple[str, ...]] = dict.fromkeys(
    ["author", "owner", "creator", "assignee", "actor", "director", "member"], PEOPLE
)
ROLES |= {"employer": ("company", "organisation", "organization", "firm")}


@dataclass(frozen=True)
class Target:
    """Where a column points: to the ids of a space, or to another `column` that tells its entities apart."""

    space: IdSpace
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
        if self.column:
            values = values.map(self._lookup).astype("str").fillna(f"{self.column}=" + values)
        return self.space.prefix + values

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
    nouns = (noun, *ROLES.get(noun, ()))
    return next(filter(None, (_table_of(candidate, set(words(heading).split()), tables) for candidate in nouns)), None)


def _table_of(noun: str, heading: set[str], tables: Sequence[str]) -> str | None:
    """Return the table whose name has the noun, singular or plural, and the fewest words that `heading` lacks."""
    forms = {noun, IRREGULAR_PLURALS.get(noun), noun[:-1] + "ies", *(noun + end for end in ("s", "es", "n", "en", "e"))}
    names = {table: set(words(table).split()) for table in tables}
    extra = {table: len(name - heading - forms) for table, name in names.items() if name & forms}
    best = [table for table in extra if extra[table] == min(extra.values())]
    return best[0] if len(best) == 1 else None


def stated_targets(table: Table, spaces: Sequence[IdSpace], options: Columns) -> dict[str, Target | None]:
    """Return where the user says that this table's columns point. None is nowhere."""
    return {
        column: _target(table.path, text, spaces) if text else None
        for wanted, text in options.foreign_keys.items()
        for column in table.chosen([wanted])
    }


def foreign_keys(
    table: Table, columns: Sequence[str], spaces: Sequence[IdSpace], own: IdSpace | None
) -> dict[str, Target]:
    """Find those of `columns` that hold the ids of a table, by their headings and their values."""
    found = {}
    for column in columns:
        values = each_value(table.cells[column])
        if target := _by_heading(column, values, spaces, own) or _by_values(values, spaces):
            # A copy of the row's own id, or of its name, points nowhere.
            is_own = [member.ids for member in target.space.members if member.records.table is table]
            if not is_own or (target.ids(values) != target.space.prefix + is_own[0][values.index]).mean() > 0.5:
                found[column] = target
    return found


def end_ids(path: Path, column: str, values: pd.Series, spaces: Sequence[IdSpace]) -> pd.Series:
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


def _target(path: Path, text: str, spaces: Sequence[IdSpace]) -> Target:
    table, _, wanted = text.rpartition(".")
    for space in spaces:
        if space.is_called(text):
            return Target(space)
        if space.is_called(table) and (column := find(wanted, space.members[0].records.table.columns)):
            return Target(space, None if (column,) == space.members[0].key else column)
    known = ", ".join(space.name for space in spaces)
    raise InputError(path, None, f"--foreign-key names {text!r}, and the tables of entities are: {known or 'none'}")


def _by_heading(column: str, values: pd.Series, spaces: Sequence[IdSpace], own: IdSpace | None) -> Target | None:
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
    # A table's own rows come first for a heading such as manager_id.
    targets.sort(key=lambda target: target.space is not own or not WITHIN_A_TABLE.fullmatch(words(column)))
    return next((target for target in targets if target.share(values) >= NAMED_SHARE), None)


def _by_values(values: pd.Series, spaces: Sequence[IdSpace]) -> Target | None:
    """Return the one table whose ids the values are. Small numbers and single letters could be anything's."""
    fitting = [Target(space) for space in spaces if Target(space).share(values.head(100)) >= NAMED_SHARE]
    fitting = [target for target in fitting if target.share(values) >= UNNAMED_SHARE]
    if len(fitting) != 1 or fitting[0].cleaned(values).str.fullmatch(r"\d{1,6}|.").all():
        return None
    return fitting[0]


def _by_name(path: Path, column: str, values: pd.Series, spaces: Sequence[IdSpace]) -> pd.Series | None:
    members = [(space, member) for space in spaces for member in space.members if member.names is not None]
    tables = [pd.DataFrame({"name": member.names, "id": space.prefix + member.ids}) for space, member in members]
    if not tables or among(values, (named := pd.concat(tables).drop_duplicates())["name"]).mean() < 0.5:
        return None
    shared = named["name"].duplicated(keep=False)
    if (unclear := among(values, named["name"][shared]).to_numpy()).any():
        cause = f"the {column} {values.iloc[unclear.argmax()]!r} is the name of several entities; give its id"
        raise InputError(path, values.index[unclear.argmax()], cause)
    return values.map(named[~shared].set_index("name")["id"]).fillna(values).astype("str")
