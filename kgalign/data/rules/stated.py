"""Rules as a user states them, before their columns are looked up."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, get_args

from kgalign.data.choices import Choices

Kind = Literal["key", "never-differ", "correspond", "ignore"]
Named = str | Mapping[str, str]
"""The columns of one rule: COLUMN for each graph that has it, GRAPH=COLUMN,GRAPH=COLUMN, or a column for each graph."""


class Rules(Choices):
    """What a user knows about the columns of a dataset's graphs. Each field takes one rule, or a list of them."""

    key: Named | Sequence[Named] = ()
    """These must never differ, and a value that is equal and unique in each graph links two entities."""
    never_differ: Named | Sequence[Named] = ()
    """Two entities that both have values here, and share none, are never linked."""
    correspond: Named | Sequence[Named] = ()
    """These are compared with each other, and with no other column of those graphs."""
    ignore: Named | Sequence[Named] = ()
    """The matcher never sees these."""

    def __bool__(self) -> bool:
        return any(self.listed())

    def listed(self) -> Iterator[tuple[Kind, Named]]:
        """Yield the kind and the columns of each rule."""
        for kind in get_args(Kind):
            for named in each_named(getattr(self, kind.replace("-", "_"))):
                yield kind, named


def each_named(given: Named | Sequence[Named]) -> Sequence[Named]:
    """Return the columns of one rule, or of several, as a list."""
    return [given] if isinstance(given, str | Mapping) else given
