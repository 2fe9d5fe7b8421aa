"""Reading an update's tables, and finding the shape of each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from kgalign.data.errors import InputError
from kgalign.data.settings import Columns
from kgalign.data.table_shapes import Reference, TableShape
from kgalign.io.sources.headings import IDS
from kgalign.io.sources.tabular import kinds
from kgalign.io.sources.tabular.cleaning import without_footers, without_marks
from kgalign.io.sources.tabular.header_row import table_of
from kgalign.io.sources.tabular.layouts import Edges, Layout, Records, Values
from kgalign.io.sources.tabular.partitions import joined_parts
from kgalign.io.sources.tabular.reading import GRAPH_FORMATS, exported_layouts
from kgalign.io.sources.tools import neo4j_admin
from kgalign.io.streams.compression import suffix_of
from kgalign.io.tables.formats import read_any_width
from kgalign.io.tables.frames import ROW_NUMBER
from kgalign.io.tables.grid import Grid
from kgalign.io.tables.table import Table, find_heading, words
from kgalign.io.updates import guessing, matching
from kgalign.io.updates.pending import PendingGraph
from kgalign.io.updates.references import ANY_TABLE

LONG_FORM = {"attribute", "value"}


class ShapedTable(NamedTuple):
    """A table under its remembered headings, and how to read it."""

    table: Table
    shape: TableShape
    is_remembered: bool = True
    ends_are_names: bool = False


class ShapedReader:
    """Reads tables as further parts of those that a graph was ingested from."""

    def __init__(self, pending: PendingGraph, options: Columns, encoding: str) -> None:
        self._pending = pending
        self._options = options
        self._encoding = encoding

    @cached_property
    def shapes(self) -> list[TableShape]:
        """The remembered shapes, or for a dataset from an earlier release those that its headings suggest."""
        own = self._pending.headings
        stored = self._pending.stored
        if own.tables or not own.ids:
            return [shape for shape in own.tables if shape.key]
        return guessing.shapes_from_headings(own, stored.attributes(), stored.relations)

    def read(
        self,
        files: Sequence[Path],
        frames: Sequence[Table],
        layouts: Sequence[Layout],
        unknown: list[InputError],
    ) -> list[ShapedTable]:
        """Return each table that has rows, with its shape. `unknown` collects the errors of those that have none."""
        layouts = list(layouts)
        tables = []
        for file in files:
            if read_graph_file := GRAPH_FORMATS.get(suffix_of(file)):
                layouts += read_graph_file(file)
            else:
                found = self.rows(file)
                tables.append(found if isinstance(found, Table) else self.table_in(found))
        shaped = []
        for table in [*joined_parts(tables), *frames]:
            if neo4j_admin.is_admin(table.columns):
                layouts.append(neo4j_admin.plain_layout(table, self._pending.prefixes))
            elif table.cells.empty:
                continue
            elif (exported := exported_layouts(table)) is not None:
                layouts += exported
            else:
                try:
                    shaped.append(self.shaped(table))
                except matching.UnknownTableError as error:
                    unknown.append(error)
        return shaped + [self._of_layout(layout) for layout in layouts if len(layout.table.cells)]

    def rows(self, file: Path) -> Grid | Table:
        return read_any_width(file, self._encoding, [column for shape in self.shapes for column in shape.columns])

    def table_in(self, grid: Grid) -> Table:
        """Return the table below its header, however few its rows."""
        table = matching.remembered_table(grid, self.shapes)
        if table is not None:
            return table
        row = matching.header_row(
            grid, [*self._options.named(), *(own for shape in self.shapes for own in shape.columns)]
        )
        return grid.under_header(0) if row == 0 else table_of(grid, self._options)

    def shaped(self, table: Table) -> ShapedTable:
        """Return a table that has rows with its shape, and without marks of missing values or rows of totals."""
        options = self._options
        kind = options.kind_of(table.name)
        shapes = [own for own in self.shapes if kind is None or own.has_entities == (kind == "entities")]
        table = self._with_stated_key(table, shapes)
        if self.is_long_form(table):
            return self._long_form(without_marks(table))
        shape = matching.matching_shape(table, shapes)
        if shape is None:
            return self._unremembered(without_marks(table))
        table = self._with_stated_name(table, shape)
        if not self._pending.headings.tables:
            shape = guessing.placed_among_stored(shape, table, self._pending)
        table = without_marks(matching.respelled(table, matching.spellings(table.columns, shape.columns)))
        matching.check_unnamed_match(table, shape, self.shapes)
        if shape.has_entities and len(table.cells):
            table = without_footers(table)
        return ShapedTable(table, shape)

    def _with_stated_key(self, table: Table, shapes: Sequence[TableShape]) -> Table:
        """Put the remembered headings on the columns that the user names as the id or as an edge's ends."""
        ends = table.chosen(self._options.edges or ())
        stated = ends or table.chosen(self._options.id_columns)
        fitting = [own for own in shapes if own.has_entities != bool(ends) and len(own.required) == len(stated)]
        others = [column for column in table.columns if column not in stated]
        for shape in matching.best_shapes(table.name, others, fitting)[:1]:
            if taken := matching.spellings(others, shape.required):
                cause = f"the ids of {shape.name} are in {matching.listed(taken)}, and an update cannot change that"
                raise InputError(table.path, None, cause)
            return matching.respelled(table, dict(zip(stated, shape.required, strict=True)))
        return table

    def _with_stated_name(self, table: Table, shape: TableShape) -> Table:
        """Put the remembered headings on the columns that the user names as the name, where those are free."""
        stated = table.chosen(self._options.name_columns)
        if len(stated) != len(shape.name_columns) or matching.spellings(table.columns, shape.name_columns):
            return table
        return matching.respelled(table, dict(zip(stated, shape.name_columns, strict=True)))

    def is_long_form(self, table: Table) -> bool:
        """Say whether a table has a row for each value, and continues no table that has such columns."""
        readable = [shape for shape in self.shapes if matching.can_read(table.columns, shape)]
        is_continued = any(
            own.kind in ("edges", "values") or set(map(words, own.columns)) >= LONG_FORM for own in readable
        )
        return set(map(words, table.columns)) >= LONG_FORM and not is_continued

    def _long_form(self, table: Table) -> ShapedTable:
        """Read rows of id, attribute and value. The id may have the heading that one of the graph's tables gives it."""
        readable = [own for own in self.shapes if len(own.key) == 1 and matching.can_read(table.columns, own)]
        called = [
            own for own in readable if matching.is_called_like(table.name, own) and not matching.is_unnamed(table)
        ]
        owners = called or [own for own in readable if words(own.key[0]) not in IDS]
        columns = matching.spellings(table.columns, [own.key[0] for own in owners])
        if len(columns) != 1:
            return self._unremembered(table)
        (owner,) = columns
        references = {Reference(prefix=own.prefix) for own in owners if own.has_entities}
        references = references or {own.references.get(own.key[0], ANY_TABLE) for own in owners}
        reference = references.pop() if len(references) == 1 else ANY_TABLE
        key = (owner, *(str(find_heading([own], table.columns)) for own in sorted(LONG_FORM)))
        shape = TableShape(name=table.name, kind="values", key=key, references={owner: reference})
        return ShapedTable(table, shape, is_remembered=False)

    def _unremembered(self, table: Table) -> ShapedTable:
        """Read a table that is none of the graph's, if it says itself what it holds."""
        (layout,) = kinds.layouts_of([table], self._options)
        is_stated = bool(self._options.kind_of(table.name) or self._options.edges)
        is_triples = isinstance(layout, Edges) and layout.relation is not None
        is_known_relation = isinstance(layout, Edges) and table.name in self._pending.stored.relations
        relations = list(self._pending.stored.relations)
        if isinstance(layout, Edges) and not (is_stated or is_triples or is_known_relation):
            edge_tables = [shape.relation for shape in self.shapes if shape.kind == "edges"]
            only = edge_tables if self._pending.headings.tables else relations
            is_known_relation = len(only) == 1 and bool(only[0])
            layout = replace(layout, unnamed_relation=only[0]) if is_known_relation else layout
        shape = guessing.shape_of_layout(layout)
        if shape and (is_stated or is_triples or is_known_relation or isinstance(layout, Values)):
            return ShapedTable(layout.table, shape, is_remembered=False)
        refuse_row_numbers(table.path, self._pending.stored.name, self.shapes)
        raise matching.unreadable(table.path, self._pending.stored.name, table.columns, self.shapes)

    def _of_layout(self, layout: Layout) -> ShapedTable:
        """Return the nodes or edges of an exported graph, whose format says which they are."""
        table = layout.table
        shape = guessing.shape_of_layout(layout)
        if isinstance(layout, Records):
            shapes = [own for own in self.shapes if own.has_entities]
            if not any(matching.can_read(table.columns, own) for own in shapes) and len(shapes) == 1:
                table = matching.respelled(table, dict(zip(layout.key, shapes[0].key, strict=False)))
            shape = matching.matching_shape(table, shapes)
            if shape is None and not shapes:
                shape = TableShape(name=table.name, key=layout.key, name_columns=layout.name)
            if shape is None:
                raise matching.unreadable(table.path, self._pending.stored.name, table.columns, shapes)
            return ShapedTable(matching.respelled(table, matching.spellings(table.columns, shape.columns)), shape)
        assert shape is not None  # Only records have none.
        earlier = matching.matching_shape(table, [own for own in self.shapes if own.kind == "edges"])
        ends_are_names = isinstance(layout, Edges) and layout.ends_are_names
        if earlier is None or earlier.relation_column != shape.relation_column:
            return ShapedTable(table, shape, is_remembered=False, ends_are_names=ends_are_names)
        return ShapedTable(table, earlier, ends_are_names=ends_are_names)


def refuse_row_numbers(path: Path, graph: str, shapes: Sequence[TableShape]) -> None:
    if any(shape.key == (ROW_NUMBER,) for shape in shapes):
        cause = f"the ids of {graph} are only the numbers of a frame's rows, which do not say which entity a row is"
        raise InputError(path, None, f"{cause}; ingest it again with a column of ids")
