"""The attributes and relations that an entity may have from several tables. A stored one does not say from which."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from kgalign.data.table_shapes import TableShape
from kgalign.io.sources.relational.id_spaces import name_stem
from kgalign.io.updates.pending import PendingGraph
from kgalign.io.updates.rows import RowReader


class Field(NamedTuple):
    name: str
    is_relation: bool = False


def fields_of(shape: TableShape, columns: Iterable[str]) -> set[Field]:
    """Return the attributes and relations that these columns of a table give."""
    if shape.kind in ("edges", "values", "rdf"):
        return {*map(Field, shape.attributes), *([Field(shape.relation, True)] if shape.relation else [])}
    reader = RowReader(shape, list(columns))
    return {*map(Field, reader.attributes), *(Field(own, True) for own in reader.relations)}


class SharedColumns:
    """Notes which tables give what of each entity, and keeps the stored values that may be from another table."""

    def __init__(self) -> None:
        self._given: list[tuple[TableShape, set[Field], list[str]]] = []

    def note(self, shape: TableShape, fields: set[Field], ids: list[str]) -> None:
        self._given.append((shape, fields, ids))

    def keep_those_of_other_tables(self, pending: PendingGraph) -> None:
        """Let values and facts be added, and replace none, unless their entity is in every table that has them."""
        given = pending.given
        if given.is_whole:
            return
        shapes = [*pending.headings.tables, *given.shapes]
        filled = [(own, fields_of(own, set(own.columns) - set(own.empty_columns))) for own in shapes]
        holding: dict[tuple[str, Field], set[str]] = {}
        giving = defaultdict[tuple[str, Field], set[str]](set)
        for shape, fields, ids in self._given:
            for field in fields:
                tables = {_table(own) for own, held in filled if field in held and _may_share_ids(own, shape)}
                for entity_id in ids if tables - {_table(shape)} else ():
                    holding.setdefault((entity_id, field), tables)
                    giving[entity_id, field].add(_table(shape))
        for (entity_id, field), tables in holding.items():
            if tables <= giving[entity_id, field]:
                continue
            if not field.is_relation:
                given.entities[entity_id].replaced -= {field.name}
            elif entity_id in given.replaced_from:
                given.replaced_from[entity_id] -= {field.name}


def _table(shape: TableShape) -> str:
    """Return what tells a table from the others. Tables of entities such as people_1 and people_2 are parts of one."""
    return name_stem(shape.name) or shape.name if shape.has_entities else shape.name


def _may_share_ids(shape: TableShape, other: TableShape) -> bool:
    kinds = {shape.kind, other.kind}
    if not kinds.isdisjoint(("edges", "values", "rdf")):
        return True
    return shape.name == other.name if kinds == {"nodes"} else shape.space == other.space
