"""How large a dataset is, found before it is read into memory."""

from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.text.literals import MAX_CHARACTERS
from kgalign.training.capacity import Size


def size(database: Database, header: Header) -> Size:
    (counted,) = database.read("read/size", dataset=header.name, longest=MAX_CHARACTERS)
    return Size(len(header.graphs), header.entities, header.facts, counted["values"], counted["characters"])
