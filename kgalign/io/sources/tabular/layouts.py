"""What a table holds, and which of its columns say so."""

from dataclasses import dataclass

from kgalign.io.tables.table import Table


@dataclass(frozen=True, eq=False)
class Records:
    """A table with a row for each entity. The key and the name are guessed where they are left empty."""

    table: Table
    key: tuple[str, ...] = ()
    name: tuple[str, ...] = ()
    whole_graph: bool = False
    """Whether these are the nodes of an exported graph, which are of any types and have no foreign keys."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Edges:
    """A table with a row for each fact. Its other columns are the edge's properties."""

    table: Table
    start: str
    end: str
    relation: str | None = None
    unnamed_relation: str | None = None
    """The relation of the rows that name none. By default it is the table's name."""
    nodes: Records | None = None
    """The table that both ends are in, where the format says so."""
    ends_are_names: bool = False
    notes: tuple[str, ...] = ()

    @property
    def properties(self) -> list[str]:
        return [column for column in self.table.filled_columns if column not in (self.start, self.end, self.relation)]


@dataclass(frozen=True, eq=False)
class Values:
    """A table with a row for each value of an entity."""

    table: Table
    id: str
    attribute: str
    value: str


Layout = Records | Edges | Values
