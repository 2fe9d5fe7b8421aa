"""How an ingest read each table of a graph. Updates and lookups read their rows in the same way, and guess nothing."""

from typing import Literal

from pydantic import BaseModel

ShapeKind = Literal["entities", "details", "edges", "values", "nodes", "rdf"]


class Reference(BaseModel, frozen=True):
    """How the cells of a column become the ids of entities."""

    prefix: str | None = ""
    """It is put before each cell. With None, that is the prefix of whichever table has the cell as an id."""
    column: str | None = None
    """The column of the target table that the cells are values of, if they are not its ids."""
    by_name: bool = False
    is_foreign_key: bool = False
    """Whether marks such as 0 and N/A point to nothing, and 2.0 points to 2."""


class TableShape(BaseModel, frozen=True):
    """What the columns of one table mean. The properties of a label's nodes count as a table, and so does RDF."""

    name: str = ""
    kind: ShapeKind = "entities"
    """A table of "details" has rows about the entities of another table."""
    columns: tuple[str, ...] = ()
    empty_columns: tuple[str, ...] = ()
    """No row has filled these of the columns, so their meaning is still open."""
    key: tuple[str, ...] = ()
    """The id's columns; an edge's start and end; or the id, the attribute and the value of a table of values."""
    references: dict[str, Reference] = {}
    prefix: str = ""
    space: str = ""
    """The tables in which one id means one entity have the same space."""

    name_columns: tuple[str, ...] = ()
    further_names: tuple[str, ...] = ()
    type_column: str | None = None
    type: str = ""
    """All of the table's entities have this type."""
    has_repeated_ids: bool = False
    """Whether an entity may have several rows, whatever their names."""
    renamed: dict[str, str] = {}
    """The attribute of each column that is not stored under its heading, or "" if it is not read."""

    relation_column: str | None = None
    relation: str = ""
    """The relation of the edges that name none. It is empty if each must name one."""
    has_header: bool = True
    has_parallel_edges: bool = False
    """Whether some fact had several rows with different properties."""
    attributes: tuple[str, ...] = ()
    """The predicates whose objects are values. Of RDF and of a table of values, only the commonest are kept."""
    relations: tuple[str, ...] = ()
    """The types of the edges that start at a label's nodes."""
    languages: tuple[str, ...] = ()
    """The languages of RDF's names, with the preferred one first."""
    has_terms: bool = False
    """Whether RDF's classes and properties are entities."""

    @property
    def has_entities(self) -> bool:
        """Whether each row is an entity of the table's own."""
        return self.kind in ("entities", "nodes")

    @property
    def required(self) -> tuple[str, ...]:
        """The columns without which a row cannot be read."""
        return (*self.key, self.relation_column) if self.relation_column else self.key
