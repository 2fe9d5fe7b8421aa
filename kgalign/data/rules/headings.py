"""The headings of the columns that an ingest turns into ids, names and types, by which a rule can still name them."""

from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import BaseModel, TypeAdapter

from kgalign.data.table_shapes import TableShape
from kgalign.data.vocabulary import NAMES

PART_SEPARATOR = " + "  # This stands between the columns that make one id or name together.


class Headings(BaseModel):
    """The headings of one graph. Each field has several where the graph's sources differ."""

    ids: list[str] = []
    names: list[str] = []
    further_names: list[str] = []
    types: list[str] = []
    tables: list[TableShape] = []
    """How each table was read. A dataset that a release before 0.8.0 stored has none."""
    is_plain: bool = False
    """Whether the graph came from a plain folder, in which an id is never read as a name."""

    @classmethod
    def from_ingest(cls, notes: Sequence[str], name_sources: Iterable[str], tables: Iterable[TableShape]) -> Self:
        """Find the headings in the `notes` on a graph's sources of entities, and among the sources of its names."""

        def noted(start: str) -> list[str]:
            return sorted({note.removeprefix(start) for note in notes if note.startswith(start)})

        rdf_names = [iri for iri, short in NAMES.items() if short in name_sources]
        return cls(
            ids=noted("id from "),
            names=noted("name from ") + rdf_names,
            further_names=[heading for listed in noted("further names from ") for heading in listed.split(", ")],
            types=noted("type from "),
            tables=sorted(tables, key=lambda table: (table.name, table.kind, table.columns)),
        )


HEADINGS_BY_GRAPH = TypeAdapter(dict[str, Headings])
