"""Columns that point to entities: foreign keys, and the ends of edges."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.settings import Columns
from kgalign.io.ids import among, mended_ids
from kgalign.io.sources.headings import IDS
from kgalign.io.sources.relational.id_spaces import GENERIC_KEYS, IdSpace
from kgalign.io.tables.table import Table, each_value, find, words
from kgalign.text import missing

WITHIN_A_TABLE = re.compile(r"(parent|manager|boss|supervisor|reports to|spouse|mother|father|mentor|friend)( id)?")
IRREGULAR_PLURALS = {"person": "people", "child": "children", "man": "men", "woman": "women"}
_KEY_WORDS = re.compile(r"^(id|fk) | (ids?|key|uuid|fk|ref|no|nr|number|code)$|(?<=\w{4})id$")
# A column points into a table if this share of its values are the table's ids. It takes more if no heading says so.
MIN_SHARE_WITH_HEADING = 0.5
MIN_SHARE_WITHOUT_HEADING = 0.95
SAMPLE_ROWS = 100
# A column such as author_id may point into a table with one of these names.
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

    @property
    def _keys(self) -> pd.Series:
        return self._lookup.index.to_series() if self.column else self.space.ids

    def has(self, values: pd.Series) -> pd.Series:
        return among(values, self._keys)

    def references_in(self, values: pd.Series) -> pd.Series:
        """Return the values as keys of the target, without those that stand for no reference."""
        keys = mended_ids(values, self._keys, missing.IN_FOREIGN_KEY)
        return keys[keys != ""]

    def ids(self, values: pd.Series) -> pd.Series:
        """Return the entities' ids. A value that no row has becomes an entity of the space."""
        if self.column:
            values = values.map(self._lookup).astype("str").fillna(f"{self.column}=" + values)
        return self.space.prefix + values

    def share(self, values: pd.Series) -> float:
        """Return the share of the references for which the target has a row."""
        references = self.references_in(values)
        return float(self.has(references).mean()) if len(references) else 0.0

    def __str__(self) -> str:
        return f"{self.space.name}.{self.column}" if self.column else self.space.name


def table_named_by(heading: str, tables: Sequence[str]) -> str | None:
    """Return the table that a heading such as company_id or BillingCompany names, if one fits best."""
    noun = _KEY_WORDS.sub("", words(heading)).rpartition(" ")[2]
    if not noun or words(heading) in IDS:
        return None
    heading_words = set(words(heading).split())
    for candidate in (noun, *ROLES.get(noun, ())):
        if table := _table_of(candidate, heading_words, tables):
            return table
    return None


def noun_forms(noun: str, endings: Sequence[str]) -> set[str]:
    """Return a noun and what may be its plural."""
    return {noun, IRREGULAR_PLURALS.get(noun, noun), noun[:-1] + "ies", *(noun + end for end in endings)}


def _table_of(noun: str, heading: set[str], tables: Sequence[str]) -> str | None:
    """Return the table whose name has the noun, singular or plural, and the fewest words that `heading` lacks."""
    forms = noun_forms(noun, endings=("s", "es", "n", "en", "e"))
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
        target = _by_heading(column, values, spaces, own) or _by_values(values, spaces)
        if target and _points_to_other_rows(table, values, target):
            found[column] = target
    return found


def _points_to_other_rows(table: Table, values: pd.Series, target: Target) -> bool:
    """Say whether most values point away from their own row. A copy of the row's id or name is no reference."""
    for member in target.space.members:
        if member.records.table is table:
            own_ids = target.space.prefix + member.ids[values.index]
            return bool((target.ids(values) != own_ids).sum() > len(values) / 2)
    return True


def end_ids(path: Path, column: str, values: pd.Series, spaces: Sequence[IdSpace]) -> pd.Series:
    """Return the entities' ids for a column whose table nobody named. It may hold their ids, or their names."""
    if not spaces or values.empty:
        return values
    holders = pd.DataFrame({number: among(values, space.ids) for number, space in enumerate(spaces)})
    if holders.any(axis=1).sum() < len(values) / 2:
        by_name = _by_name(path, column, values, spaces)
        if by_name is not None:
            return by_name
    if not spaces[0].prefix:
        return values
    table = table_named_by(column, [space.name for space in spaces])
    fitting = [space for space in spaces if space.name == table] or [spaces[n] for n in holders if holders[n].all()]
    if len(fitting) == 1:
        return fitting[0].prefix + values
    unclear = (holders.sum(axis=1) > 1).to_numpy()
    if unclear.any():
        first = unclear.argmax()
        tables = " and ".join(spaces[n].name for n in holders if holders[n].iloc[first])
        cause = f"the {column} {values.iloc[first]!r} is an id in {tables}"
        raise InputError(path, values.index[first], f"{cause}; say which with --foreign-key GRAPH={column}:TABLE")
    prefixes = holders.idxmax(axis=1).map(lambda number: spaces[number].prefix).where(holders.any(axis=1), "")
    return prefixes.astype("str") + values


def _target(path: Path, text: str, spaces: Sequence[IdSpace]) -> Target:
    """Return the target that the user wrote as TABLE or TABLE.COLUMN."""
    table, _, wanted = text.rpartition(".")
    for space in spaces:
        if space.is_called(text):
            return Target(space)
        if space.is_called(table) and (column := find(wanted, space.members[0].records.table.columns)):
            return Target(space, None if (column,) == space.members[0].key else column)
    known = ", ".join(space.name for space in spaces)
    raise InputError(path, None, f"--foreign-key names {text!r}, and the tables of entities are: {known or 'none'}")


def _by_heading(column: str, values: pd.Series, spaces: Sequence[IdSpace], own: IdSpace | None) -> Target | None:
    """Return the target that a column's heading names, if enough of its values are there."""

    def ends_in(heading: str) -> bool:
        return f" {words(column)}".endswith(f" {words(heading)}")

    table = table_named_by(column, [space.name for space in spaces])
    points_within = bool(WITHIN_A_TABLE.fullmatch(words(column)))
    targets = []
    for space in spaces:
        first = space.members[0]
        key = " ".join(first.key)
        is_like_key = words(key) not in GENERIC_KEYS and ends_in(key)
        if space.name == table or is_like_key or (space is own and points_within):
            # company_code points to the column `code`, if there is one, and not to the id.
            others = [] if space is own else [other for other in first.records.table.columns if other not in first.key]
            other_keys = [other for other in others if ends_in(other) and first.records.table.is_unique(other)]
            targets += [Target(space, other) for other in other_keys] or [Target(space)]
    if points_within:
        # A table's own rows come first for a heading such as manager_id.
        targets.sort(key=lambda target: target.space is not own)
    return next((target for target in targets if target.share(values) >= MIN_SHARE_WITH_HEADING), None)


def _by_values(values: pd.Series, spaces: Sequence[IdSpace]) -> Target | None:
    """Return the one table whose ids the values are. Small numbers and single letters could be anything's."""
    fitting = [
        Target(space) for space in spaces if Target(space).share(values.head(SAMPLE_ROWS)) >= MIN_SHARE_WITH_HEADING
    ]
    fitting = [target for target in fitting if target.share(values) >= MIN_SHARE_WITHOUT_HEADING]
    if len(fitting) != 1 or fitting[0].references_in(values).str.fullmatch(r"\d{1,6}|.").all():
        return None
    return fitting[0]


def _by_name(path: Path, column: str, values: pd.Series, spaces: Sequence[IdSpace]) -> pd.Series | None:
    """Return the ids of the entities that the values name, or None if most values are no entity's name."""
    members = [(space, member) for space in spaces for member in space.members if member.names is not None]
    if not members:
        return None
    tables = [pd.DataFrame({"name": member.names, "id": space.prefix + member.ids}) for space, member in members]
    named = pd.concat(tables).drop_duplicates()
    if among(values, named["name"]).sum() < len(values) / 2:
        return None
    shared = named["name"].duplicated(keep=False)
    unclear = among(values, named["name"][shared]).to_numpy()
    if unclear.any():
        cause = f"the {column} {values.iloc[unclear.argmax()]!r} is the name of several entities; give its id"
        raise InputError(path, values.index[unclear.argmax()], cause)
    return values.map(named[~shared].set_index("name")["id"]).fillna(values).astype("str")
