"""When the further names that an update's tables give replace the stored ones."""

from collections import defaultdict

from kgalign.data.table_shapes import TableShape
from kgalign.data.vocabulary import OTHER_NAME
from kgalign.io.updates.pending import PendingGraph


def name_source(shape: TableShape, attribute: str) -> str:
    """Return what tells a column of names from the others that the same entities may have."""
    return "\t".join([shape.space, "" if shape.has_entities else shape.name, attribute])


def replace_further_names(pending: PendingGraph, name_columns: dict[str, set[str]]) -> None:
    """Let the further names go where the update has all the columns that they may have come from.

    A stored one does not say which column it is from. Without any such column, they are from further rows of an id.
    """
    shapes = [*pending.headings.tables, *pending.given.shapes]
    if any(shape.attributes or shape.kind == "rdf" for shape in shapes):
        return
    further = defaultdict[str, set[str]](set)
    main = defaultdict[str, set[str]](set)
    for shape in shapes:
        names = shape.further_names if shape.has_entities else (*shape.further_names, *shape.name_columns)
        further[shape.space].update(name_source(shape, own) for own in names)
        main[shape.space].update(name_source(shape, own) for own in shape.name_columns)
    for entity_id, sources in name_columns.items():
        space = next(iter(sources)).partition("\t")[0]
        if (further[space] or main[space]) <= sources and (further[space] or pending.headings.tables):
            pending.given.entities[entity_id].replaced |= {OTHER_NAME}
