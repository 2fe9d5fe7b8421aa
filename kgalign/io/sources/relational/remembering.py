"""Noting how a table was read, so that an update can read further rows of it alike."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from kgalign.data.table_shapes import Reference
from kgalign.io.sources.relational.id_spaces import IdSpace
from kgalign.io.sources.relational.references import Target
from kgalign.io.sources.statements import Statements
from kgalign.io.tables.table import Table

MAX_REMEMBERED_ATTRIBUTES = 300


def with_shape(found: Statements, **fields: object) -> Statements:
    """Return the statements of one table, with more known of its shape."""
    (shape,) = found.shapes
    return replace(found, shapes=[shape.model_copy(update=fields)])


def table_fields(table: Table) -> dict[str, Any]:
    """Return what a shape keeps of any table."""
    empty = tuple(column for column in table.columns if column not in table.filled_columns)
    return {"name": table.name, "columns": tuple(table.columns), "empty_columns": empty}


def commonest_attributes(attributes: pd.Series) -> tuple[str, ...]:
    """Return the attributes that a lookup's columns may be called after, given that of each value."""
    return tuple(sorted(attributes.value_counts().sort_index().nlargest(MAX_REMEMBERED_ATTRIBUTES).index))


def reference_to(target: Target, is_foreign_key: bool = True) -> Reference:
    """Return a reference that leads where `target` does."""
    by_name = any(list(member.name_columns) == [target.column] for member in target.space.members)
    return Reference(prefix=target.space.prefix, column=target.column, by_name=by_name, is_foreign_key=is_foreign_key)


def reference_between(cells: pd.Series, ids: pd.Series, spaces: Sequence[IdSpace]) -> Reference:
    """Return the reference under which the `cells` of a column whose table nobody named became these `ids`."""
    is_explained = pd.Series(False, cells.index)
    for prefix in dict.fromkeys([*(space.prefix for space in spaces), ""]):
        has_prefix = prefix + cells == ids
        if has_prefix.all():
            return Reference(prefix=prefix)
        is_explained |= has_prefix
    return Reference(prefix=None) if is_explained.all() else Reference(by_name=True)
