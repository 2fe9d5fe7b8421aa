"""Reading single rows of entities by their table's shape. An ingest reads whole columns, and must agree with it."""

from collections.abc import Collection, Iterator, Mapping

from kgalign.data.table_shapes import TableShape
from kgalign.data.vocabulary import TYPE
from kgalign.io.sources.headings import is_id_heading, is_other_name
from kgalign.io.sources.name_fields import LIST_SEPARATOR
from kgalign.io.tables.table import VALUE_SEPARATOR, Table
from kgalign.io.updates.descriptions import MAIN, Description, Name

Row = Mapping[str, str]
"""The cell in each column."""


def rows_of(table: Table) -> Iterator[Row]:
    columns = table.columns
    cells = [own.tolist() for _, own in table.cells.items()]
    return (dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True))


def values_in(cell: str) -> list[str]:
    """Return the values of a cell, which may have several or none."""
    return [value for part in cell.split(VALUE_SEPARATOR) if (value := part.strip())]


class RowReader:
    """Sorts the cells of some of a table's columns into names, types and values. It leaves references to others."""

    def __init__(self, shape: TableShape, columns: Collection[str]) -> None:
        self._shape = shape
        attributes = {column: shape.renamed.get(column, column) for column in columns}
        self.relations = [column for column in columns if column in shape.references]
        if shape.kind == "details":
            attributes.pop(shape.key[0], None)
            self.relations = [column for column in self.relations if column not in shape.key]
        attributes = {column: own for column, own in attributes.items() if own and column not in self.relations}
        columns_by_attribute = {own: column for column, own in attributes.items()}
        self._name = [columns_by_attribute[own] for own in shape.name_columns if own in columns_by_attribute]
        self._further = [
            (rank, columns_by_attribute[own], is_other_name(own))
            for rank, own in enumerate(shape.further_names, MAIN + 1)
            if own in columns_by_attribute
        ]
        left_out = {*shape.further_names, *filter(is_id_heading, shape.key)}
        if len(shape.name_columns) == 1:
            left_out.update(shape.name_columns)
        self._attributes = {column: own for column, own in attributes.items() if own not in left_out}
        self.attributes = frozenset(self._attributes.values())
        self._type_column = shape.type_column if shape.type_column in columns else None
        self.name_columns = {*self._name, *(column for _, column, _ in self._further)}
        """The columns that give names of any rank."""

    def read(self, row: Row, into: Description) -> None:
        """Add what a row says to the description of its entity."""
        shape = self._shape
        for column, attribute in self._attributes.items():
            into.values.update((attribute, value) for value in values_in(row[column]))
        into.replaced = into.replaced | self.attributes if into.replaced else self.attributes
        if shape.type:
            into.values.add((TYPE, shape.type))
        if self._type_column:
            into.type_column = self._type_column
            into.values.update((TYPE, value) for value in values_in(row[self._type_column]))
        if self._name:
            self._read_name(row, into)
        for rank, column, is_list in self._further:
            for value in values_in(row[column]):
                into.names += [
                    Name(rank, text.strip()) for text in (LIST_SEPARATOR.split(value) if is_list else [value])
                ]

    def _read_name(self, row: Row, into: Description) -> None:
        shape = self._shape
        is_own_name = shape.has_entities
        into.replaces_name |= is_own_name
        rank = MAIN if is_own_name else MAIN + 1
        if len(shape.name_columns) == 1:
            into.names += [Name(rank, value) for value in values_in(row[self._name[0]])]
        elif len(self._name) == len(shape.name_columns) or not is_own_name:
            parts = [min(values_in(row[column]), default="") for column in self._name]
            into.names.append(Name(rank, " ".join(parts)))
        else:
            into.name_parts = shape.name_columns
