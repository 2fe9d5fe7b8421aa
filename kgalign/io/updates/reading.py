"""Reading all that an update gives for one graph."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from kgalign.data.errors import InputError
from kgalign.data.nodes import Origin
from kgalign.data.rules.headings import PART_SEPARATOR, Headings
from kgalign.data.settings import Columns
from kgalign.data.stored_graph import Link
from kgalign.data.table_shapes import TableShape
from kgalign.io.folders import plain
from kgalign.io.parts import Part
from kgalign.io.sources.discovery import source_files
from kgalign.io.sources.given import Sources
from kgalign.io.sources.graphs import read_sources
from kgalign.io.sources.rdf.meaning import unread_subjects
from kgalign.io.sources.rdf.triples import SYNTAXES, TripleReader
from kgalign.io.sources.tabular.reading import TableReader
from kgalign.io.streams.compression import suffix_of
from kgalign.io.updates import matching
from kgalign.io.updates.blank_nodes import identify_blank_nodes
from kgalign.io.updates.files import ShapedReader, ShapedTable, refuse_row_numbers
from kgalign.io.updates.ids import with_stored_key
from kgalign.io.updates.links import links_of_shared_nodes
from kgalign.io.updates.nodes import add_nodes
from kgalign.io.updates.pending import PendingGraph
from kgalign.io.updates.rdf import add_rdf, equalities
from kgalign.io.updates.statements import add_parts
from kgalign.io.updates.tables import add_tables


@dataclass
class UpdateReader:
    """Reads one graph after another, and keeps what their sources say about links, headings and origins."""

    rdf: TripleReader
    origins: dict[str, Origin]
    headings: dict[str, Headings] = field(default_factory=dict)
    """The headings that each graph that was read has afterwards."""
    rdf_graphs: set[str] = field(default_factory=set)
    same_as: list[Part] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    def read(self, pending: PendingGraph, sources: Sources, labels: Collection[str]) -> None:
        """Put into `pending.given` what the sources say. Their nodes were asked for by `labels`."""
        name = pending.stored.name
        given = pending.given
        encoding = self.rdf.encoding
        if sources.is_one_plain_path and (parts := plain.read_graph(sources.paths[0], encoding)):
            add_parts(given, parts)
            self.headings[name] = parts.headings() if given.is_whole else pending.headings
            return
        finder = TableReader(encoding, sources.columns)
        files = list(dict.fromkeys(file for path in sources.paths for file in source_files(path, finder)))
        rdf_files = [file for file in files if suffix_of(file) in SYNTAXES]
        tables, has_unknown = _tables(pending, sources, [file for file in files if file not in rdf_files], encoding)
        if rdf_files:
            self.rdf_graphs.add(name)
        continued = [own for own in tables if not _is_new_table(own, tables)]
        if given.is_whole and tables and (has_unknown or len(continued) < len(tables) or not pending.headings.tables):
            self.same_as += [equalities(file, self.rdf.read(file, unread_subjects)) for file in rdf_files]
            self._read_afresh(pending, replace(sources, columns=_with_remembered(sources.columns, continued)))
            return
        if rdf_files:
            self.same_as += add_rdf(pending, rdf_files, self.rdf)
            identify_blank_nodes(given, pending.stored)
        if sources.nodes:
            ids = add_nodes(pending, sources.nodes, labels, self.origins.get(name), sources.columns)
            self.links += links_of_shared_nodes(name, sources.nodes, ids, self.origins)
        tables = [own._replace(table=with_stored_key(pending, own.table, own.shape)) for own in tables]
        add_tables(pending, tables, sources.columns)
        if given.is_whole and not given.entities:
            place = files[0] if files else sources.tables[0].path
            raise InputError(place, None, f"holds no entity, and {name} cannot be empty")
        self.headings[name] = _headings_after(pending)

    def _read_afresh(self, pending: PendingGraph, sources: Sources) -> None:
        """Read a whole graph that has a new table as an ingest would."""
        name = pending.stored.name
        parts = read_sources({name: sources}, {}, self.rdf.encoding)
        add_parts(pending.given, parts.graphs[name])
        identify_blank_nodes(pending.given, pending.stored)
        pending.given.origin = parts.origins.get(name)
        self.headings[name] = parts.graphs[name].headings()
        refuse_row_numbers(parts.graphs[name].facts.path, name, self.headings[name].tables)


def _tables(
    pending: PendingGraph, sources: Sources, files: Sequence[Path], encoding: str
) -> tuple[list[ShapedTable], bool]:
    """Return the tables that have a shape, and whether there are others. Only a whole graph may have those."""
    reader = ShapedReader(pending, sources.columns, encoding)
    unknown: list[InputError] = []
    tables = reader.read(files, sources.tables, sources.layouts, unknown)
    if unknown and not (tables and pending.given.is_whole):
        raise unknown[0]
    return tables, bool(unknown)


def _with_remembered(options: Columns, tables: Sequence[ShapedTable]) -> Columns:
    """Return the options with the ids and names of the remembered tables, unless the user states others."""
    ids = []
    names = []
    for table, shape, *_ in tables:
        if shape.has_entities:
            ids += [f"{table.name}.{column}" for column in shape.key]
            names += [f"{table.name}.{column}" for column in shape.name_columns if column in table.filled_columns]
    return options.model_copy(update={"id": options.id or tuple(ids), "name": options.name or tuple(names)})


def _is_new_table(shaped: ShapedTable, tables: Sequence[ShapedTable]) -> bool:
    """Say whether a table only resembles a remembered one, which another of the `tables` is called after."""
    table, shape, is_remembered, _ = shaped
    if not is_remembered:
        return True
    is_taken = any(other.shape == shape and matching.is_called_like(other.table.name, shape) for other in tables)
    is_further_part = set(table.columns) == set(shape.columns) and (shape.kind != "edges" or shape.relation_column)
    return is_taken and not matching.is_called_like(table.name, shape) and not is_further_part


def _headings_after(pending: PendingGraph) -> Headings:
    """Return the graph's headings with the columns that the update has brought."""
    before = pending.headings
    if not before.tables:
        return before

    def identity(shape: TableShape) -> tuple[str, str, str]:
        return shape.name, shape.kind, shape.space

    shapes = {identity(shape): shape for shape in pending.given.shapes}
    tables = [shapes.pop(identity(shape), shape) for shape in before.tables] + list(shapes.values())
    of_entities = [shape for shape in tables if shape.has_entities and not before.is_plain]
    fields = {
        "names": [PART_SEPARATOR.join(shape.name_columns) for shape in of_entities if shape.name_columns],
        "further_names": [own for shape in of_entities for own in shape.further_names],
        "types": [shape.type_column for shape in of_entities if shape.type_column],
    }
    extended = {
        name: [*getattr(before, name), *sorted(set(own) - set(getattr(before, name)))] for name, own in fields.items()
    }
    return before.model_copy(update={**extended, "tables": tables})
