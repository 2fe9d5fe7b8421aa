"""How large a dataset is, found before it is read into memory."""

from kgalign.core.capacity import Size
from kgalign.core.literals import MAX_CHARACTERS
from kgalign.store.database import Database
from kgalign.store.headers import Header


def size(database: Database, header: Header) -> Size:
    (counted,) = database.read("read/size", dataset=header.name, longest=MAX_CHARACTERS)
    return Size(len(header.graphs), header.entities, header.facts, counted["values"], counted["characters"])
