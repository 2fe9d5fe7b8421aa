"""Rows of id, attribute and value for a graph of wide tables, whose columns say what each attribute means."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.table_shapes import TableShape
from kgalign.io.sources.relational.keys import BETWEEN_PARTS
from kgalign.io.tables.table import VALUE_SEPARATOR, Table
from kgalign.io.updates import matching
from kgalign.io.updates.files import ShapedTable
from kgalign.io.updates.ids import stored_ids
from kgalign.io.updates.pending import PendingGraph


def as_wide_tables(pending: PendingGraph, shaped: ShapedTable) -> Iterator[ShapedTable]:
    """Yield a table for each attribute, with a row for each entity. Any other kind of table is yielded as it is."""
    table, shape, is_remembered, _ = shaped
    shapes = [own for own in pending.headings.tables if own.has_entities]
    if shape.kind != "values" or is_remembered or not shapes:
        yield shaped
        return
    owner, attribute, value = shape.key
    ids = stored_ids(pending, table.path, owner, table.single(owner), shape.references[owner])
    prefixes = ids.map(lambda text: next(filter(text.startswith, pending.prefixes), ""))
    long = pd.DataFrame({"id": ids, "value": table.cells[value], "line": ids.index})
    for (name, prefix), own in long.groupby([table.single(attribute), prefixes]):
        rows = own.groupby("id", as_index=False).agg({"line": "min", "value": VALUE_SEPARATOR.join}).set_index("line")
        yield _wide_table(table, rows, name, [other for other in shapes if other.prefix == prefix], len(shapes) > 1)


def _wide_table(
    source: Table, rows: pd.DataFrame, attribute: str, shapes: Sequence[TableShape], is_shared: bool
) -> ShapedTable:
    """Return the `id` and `value` of one attribute under the shape that has it.

    If the graph `is_shared` by several tables, only a prefix says which one's type an entity has.
    """
    shape = next(iter(matching.best_shapes("", [attribute], shapes)), None)
    keys = []
    for line, entity_id in rows["id"].items():
        parts = entity_id.removeprefix(shape.prefix).split(BETWEEN_PARTS, len(shape.key) - 1) if shape else []
        if not shape or len(parts) < len(shape.key):
            raise InputError(source.path, line, f"{entity_id!r} is no id of any of the graph's tables")
        keys.append(parts)
    assert shape is not None  # There is a row, and it would have been refused.
    heading = matching.spellings([attribute], shape.columns).get(attribute, attribute)
    if heading in shape.key:
        raise InputError(source.path, rows.index[0], f"the {heading} is the id, and an update cannot change that")
    cells = pd.DataFrame(keys, rows.index, shape.key, "str").assign(**{heading: rows["value"]})
    if is_shared and not shape.prefix:
        shape = shape.model_copy(update={"type": ""})
    return ShapedTable(replace(source, cells=cells, types={}), shape, is_remembered=False)
