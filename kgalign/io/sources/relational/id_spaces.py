"""Which tables of a graph hold the same entities, and how the others are kept apart."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from kgalign.io.ids import among
from kgalign.io.sources.headings import IDS
from kgalign.io.sources.relational.keys import are_alike
from kgalign.io.sources.tabular.layouts import Records
from kgalign.io.tables.table import words

GENERIC_KEYS = (*IDS, "code", "no", "nr", "number", "ref", "node id")
MAX_COMPARED_NAMES = 2000
# Two tables hold the same entities if, under the ids that they share, this many names are equal and this many alike.
MIN_EQUAL_NAME_SHARE = 0.5
MIN_ALIKE_NAME_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class EntityTable:
    """A table of entities whose key is known. `ids` and `names` are by line number."""

    records: Records
    key: tuple[str, ...]
    ids: pd.Series
    names: pd.Series | None
    name_columns: Sequence[str]


@dataclass(eq=False)
class IdSpace:
    """The tables in which one id means one entity."""

    name: str
    members: list[EntityTable]
    prefix: str = ""
    """Its ids begin with this, where two of the graph's spaces share an id."""
    type: str = ""
    """Its entities get this type, where the graph has tables of several kinds of thing."""

    @cached_property
    def ids(self) -> pd.Series:
        return pd.concat([member.ids for member in self.members]).drop_duplicates()

    def is_called(self, name: str) -> bool:
        """Say whether a name is that of the space or of one of its tables."""
        names = [self.name, *(member.records.table.name for member in self.members)]
        return name.casefold() in map(str.casefold, names)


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
    namesakes = Counter(space.name for space in spaces)
    stems = Counter(name_stem(space.name) for space in spaces)
    have_common_ids = len(spaces) > 1 and not pd.concat([space.ids for space in spaces]).is_unique
    for space in spaces:
        first = space.members[0].records
        stem = name_stem(space.name)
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
    own = table.records.table
    other = group[0].records.table
    return name_stem(own.name) == name_stem(other.name) and set(own.columns) == set(other.columns)


def _are_the_same_entities(table: EntityTable, other: EntityTable) -> bool:
    """Compare two tables that share ids: by the names under those ids, or else by a key with a telling heading."""
    if table.names is not None and other.names is not None:
        both = _named_rows(table).merge(_named_rows(other), on="id")
        both = both.sort_values(["id", "name_x", "name_y"]).head(MAX_COMPARED_NAMES)
        equal = both["name_x"].str.casefold() == both["name_y"].str.casefold()
        alike = list(map(are_alike, both["name_x"], both["name_y"]))
        if len(both):
            return bool(equal.mean() >= MIN_EQUAL_NAME_SHARE and sum(alike) >= MIN_ALIKE_NAME_SHARE * len(both))
    headings = [list(map(words, own.key)) for own in (table, other)]
    is_telling = headings[0] == headings[1] and headings[0][0] not in GENERIC_KEYS
    return is_telling and name_stem(table.records.table.name) != name_stem(other.records.table.name)


def _named_rows(table: EntityTable) -> pd.DataFrame:
    return pd.DataFrame({"id": table.ids, "name": table.names}).query("name != ''")


def _name(group: list[EntityTable]) -> str:
    """Return the stem that the tables' names share, or else the shortest of the names."""
    names = sorted({member.records.table.name for member in group}, key=lambda name: (len(name), name))
    stems = set(map(name_stem, names))
    return (stems.pop() or names[0]) if len(names) > 1 and len(stems) == 1 else names[0]


def name_stem(name: str) -> str:
    """Return a table's name without the number or date that tells its parts apart."""
    return re.sub(r"^part-\d.*|[\W_]*\d[\d\W_]*$", "", name)
