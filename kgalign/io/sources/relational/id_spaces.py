"""Which tables of a graph hold the same entities, and how the others are kept apart."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from kgalign.io.sources.headings import IDS
from kgalign.io.sources.relational.keys import are_alike
from kgalign.io.sources.statements import among
from kgalign.io.sources.tabular.layouts import Records
from kgalign.io.tables.table import words

GENERIC_KEYS = (*IDS, "code", "no", "nr", "number", "ref", "node id")


@dataclass(frozen=True, eq=False)
class EntityTable:
    """A table of entities whose key is settled. `ids` and `names` are by line number."""

    records: Records
    key: tuple[str, ...]
    ids: pd.Series
    names: pd.Series | None


@dataclass(eq=False)
class IdSpace:
    """An id space: the tables in which one id means one entity."""

    name: str
    members: list[EntityTable]
    prefix: str = ""  # that its ids get, where another space has some of them too
    type: str = ""  # that its entities get, where the graph has tables of several things

    @cached_property
    def ids(self) -> pd.Series:
        return pd.concat([member.ids for member in self.members]).drop_duplicates()

    def is_called(self, name: str) -> bool:
        return name.casefold() in (own.casefold() for own in (self.name, *(m.records.table.name for m in self.members)))


def spaces_of(tables: Sequence[EntityTable]) -> list[IdSpace]:
    """Group the tables. If any two groups share an id, every id begins with its group's name, as in people:7."""
    every_id = pd.concat([pd.Series(dtype="str"), *(table.ids.drop_duplicates() for table in tables)])
    repeated = every_id[every_id.duplicated()]
    shared = {table: set(table.ids[among(table.ids, repeated)].tolist()) for table in tables}
    groups: list[list[EntityTable]] = []
    for table in sorted(tables, key=lambda own: own.records.table.path):
        group = next((own for own in groups if _belongs(table, own, shared)), None)
        if group is None:
            groups.append([table])
        else:
            group.append(table)
    spaces = [IdSpace(_name(group), group) for group in groups]
    namesakes, stems = Counter(space.name for space in spaces), Counter(_stem(space.name) for space in spaces)
    have_common_ids = len(spaces) > 1 and not pd.concat([space.ids for space in spaces]).is_unique
    for space in spaces:
        first, stem = space.members[0].records, _stem(space.name)
        if len(stems) > 1 and not first.whole_graph:
            space.type = stem if stems[stem] > 1 and stem else space.name
        if namesakes[space.name] > 1:
            space.name = f"{first.table.path.parent.name}/{first.table.path.name}"
        if have_common_ids:
            space.prefix = f"{space.name}:"
    return spaces


def _belongs(table: EntityTable, group: list[EntityTable], shared: Mapping[EntityTable, set[str]]) -> bool:
    """Say whether a table is another part of the group's table, or says more about the same entities."""
    overlapping = [member for member in group if not shared[table].isdisjoint(shared[member])]
    if overlapping:
        return all(_are_the_same_entities(table, member) for member in overlapping)
    own, other = table.records.table, group[0].records.table
    return _stem(own.name) == _stem(other.name) and set(own.columns) == set(other.columns)


def _are_the_same_entities(table: EntityTable, other: EntityTable) -> bool:
    """Judge two tables that share ids: by the names under those ids, or else by a key with a telling heading."""
    if table.names is not None and other.names is not None:
        left, right = (pd.DataFrame({"id": own.ids, "name": own.names}).query("name != ''") for own in (table, other))
        both = left.merge(right, on="id").sort_values(["id", "name_x", "name_y"]).head(2000)
        equal = both["name_x"].str.casefold() == both["name_y"].str.casefold()
        alike = list(map(are_alike, both["name_x"], both["name_y"]))
        if len(both):
            return bool(equal.mean() >= 0.5 and sum(alike) >= 0.9 * len(both))
    headings = [list(map(words, own.key)) for own in (table, other)]
    is_telling = headings[0] == headings[1] and headings[0][0] not in GENERIC_KEYS
    return is_telling and _stem(table.records.table.name) != _stem(other.records.table.name)


def _name(group: list[EntityTable]) -> str:
    names = sorted({member.records.table.name for member in group}, key=lambda name: (len(name), name))
    stems = set(map(_stem, names))
    return (stems.pop() or names[0]) if len(names) > 1 and len(stems) == 1 else names[0]


def _stem(name: str) -> str:
    """Return a table's name without the number or date that tells its parts apart."""
    return re.sub(r"^part-\d.*|[\W_]*\d[\d\W_]*$", "", name)
