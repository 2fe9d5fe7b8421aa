"""What the columns of records to look up mean, given how their graph was read."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.rules.headings import Headings
from kgalign.data.table_shapes import TableShape
from kgalign.data.vocabulary import TYPE, ending
from kgalign.io.sources import headings as usual
from kgalign.io.tables.arrow import UNNAMED_INDEX
from kgalign.io.tables.table import Table, find_heading
from kgalign.io.updates import matching
from kgalign.io.updates.guessing import shapes_from_headings

NAME = "name"  # A column with this heading holds the name, whatever the graph's own is called.
INDEX = UNNAMED_INDEX.format(0)


class RecordColumns(NamedTuple):
    shape: TableShape
    spellings: matching.Spellings
    """The graph's heading for each column that is read."""
    id_columns: Sequence[str]
    unknown: Sequence[str]
    """The columns that the headings do not tell of. They are read as attributes, which the graph may have."""


def record_shapes(headings: Headings) -> list[TableShape]:
    """Return the shapes that a record may have: those of the tables of entities, with their details' columns."""
    if not headings.tables:
        return shapes_from_headings(headings, (), ())
    shapes = [shape for shape in headings.tables if shape.has_entities]
    for details in headings.tables:
        if details.kind == "details":
            shapes = [_with_details(shape, details) if shape.space == details.space else shape for shape in shapes]
    return shapes


def record_columns(table: Table, graph: str, shapes: Sequence[TableShape], headings: Headings) -> RecordColumns:
    """Match a table's columns to those of the shape that fits it best."""
    columns = [column for column in table.columns if column != INDEX]
    shape = _best_shape(table.name, columns, shapes)
    spellings = matching.spellings(columns, shape.columns)
    spellings |= _of_statements([column for column in columns if column not in spellings], headings)
    if NAME not in spellings.values():
        spellings |= _name_column([column for column in columns if column not in spellings], shape)
    knows_all_columns = bool(headings.tables) and all(own.kind not in ("values", "rdf") for own in headings.tables)
    if len(table.cells) and not spellings and (knows_all_columns or not columns) and shapes:
        known = matching.listed(own for other in shapes for own in other.columns)
        raise InputError(table.path, None, f"shares no column with {graph}, whose columns are {known}")
    id_columns = _id_columns(table, shape, spellings)
    new = [column for column in columns if column not in spellings and column not in id_columns]
    unknown = [column for column in new if not usual.is_other_name(column)]
    if further := sorted(filter(usual.is_other_name, new)):
        shape = shape.model_copy(update={"further_names": (*shape.further_names, *further)})
    return RecordColumns(shape, spellings | {column: column for column in new}, id_columns, unknown)


def _with_details(shape: TableShape, details: TableShape) -> TableShape:
    columns = [details.renamed.get(column, column) for column in details.columns if column not in details.key]
    references = {column: own for column, own in details.references.items() if column not in details.key}
    fields = {
        "columns": tuple(dict.fromkeys([*shape.columns, *filter(None, columns)])),
        "further_names": tuple(dict.fromkeys([*shape.further_names, *details.further_names])),
        "references": references | shape.references,
    }
    return shape.model_copy(update=fields)


def _best_shape(name: str, columns: Sequence[str], shapes: Sequence[TableShape]) -> TableShape:
    """Return the shape that fits best. Anything has a name, and where several kinds of entity fit, none is the type."""
    telling = [column for column in columns if column.casefold() != NAME]
    best = matching.best_shapes(name, telling, shapes) or [TableShape()]
    return best[0] if len({shape.type for shape in best}) == 1 else best[0].model_copy(update={"type": ""})


def _of_statements(columns: Sequence[str], headings: Headings) -> matching.Spellings:
    """Return the attribute of RDF or triples that each column is called after, by its whole IRI or by its end."""
    attributes = [own for shape in headings.tables for own in shape.attributes]
    if not attributes or not columns:
        return {}
    by_end = dict(zip(ending(pd.Series(attributes, dtype="str")).tolist(), attributes, strict=True))
    by_end |= {own: own for own in attributes} | {"type": TYPE}
    found = matching.spellings(columns, by_end)
    return {column: by_end[end] for column, end in found.items() if end.casefold() not in (NAME, "label")}


def _name_column(columns: Sequence[str], shape: TableShape) -> matching.Spellings:
    """Return the column `name`, or one such as `label` if the graph has no column of names."""
    column = find_heading([NAME] if shape.name_columns else usual.NAMES, columns)
    return {column: NAME} if column else {}


def _id_columns(table: Table, shape: TableShape, spellings: matching.Spellings) -> list[str]:
    """Return the columns of the graph's id, or else any that is called `id`, or else a frame's index of texts."""
    columns = {heading: column for column, heading in spellings.items()}
    if shape.key and columns.keys() >= set(shape.key):
        return [columns[heading] for heading in shape.key]
    if own := find_heading(usual.IDS, [column for column in table.columns if column not in spellings]):
        return [own]
    return [INDEX] if INDEX in table.columns else []
