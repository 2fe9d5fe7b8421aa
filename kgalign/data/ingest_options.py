"""What a user may choose about an ingest."""

from typing import Literal

from pydantic import Field

from kgalign.data.choices import Choices

TableKind = Literal["entities", "triples", "edges"]


class Split(Choices):
    """These options say what an ingest holds out.

    A share that is left at None is 1 on the user's own files. On a benchmark it is 0.3 of entity links, and 0
    of relation links.
    """

    known_links: float | None = Field(default=None, ge=0, le=1)
    known_relation_links: float | None = Field(default=None, ge=0, le=1)
    split_facts: bool = False
    relation_names: bool = False
    seed: int = Field(default=0, ge=0)


class Columns(Choices):
    """These options describe a graph's tables, or the properties of its nodes. The rest is guessed.

    A column may be given as TABLE.COLUMN, and then holds for that table alone.
    """

    id: str | tuple[str, ...] | None = None  # Several columns of one table make its id together.
    name: str | tuple[str, ...] | None = None  # Several are joined in this order.
    relations: tuple[str, ...] = ()
    foreign_keys: dict[str, str] = {}  # For a column, the TABLE or TABLE.COLUMN that it points into, or "" for none.
    kind: TableKind | dict[str, TableKind] | None = None  # Of all the tables, or of each by its name.
    edges: tuple[str, str] | tuple[str, str, str] | None = None  # The columns of the start, the end and the relation.
    number_rows: bool = False  # A file that has no id is then known by the numbers of its rows, as a frame always is.

    @property
    def id_columns(self) -> tuple[str, ...]:
        return (self.id,) if isinstance(self.id, str) else self.id or ()

    @property
    def name_columns(self) -> tuple[str, ...]:
        return (self.name,) if isinstance(self.name, str) else self.name or ()

    def named(self) -> list[str]:
        """Return every column that is mentioned."""
        return [*self.id_columns, *self.name_columns, *self.relations, *self.foreign_keys, *(self.edges or ())]

    def kind_of(self, table: str) -> TableKind | None:
        if not isinstance(self.kind, dict):
            return self.kind
        return {name.casefold(): kind for name, kind in self.kind.items()}.get(table.casefold(), self.kind.get(""))
