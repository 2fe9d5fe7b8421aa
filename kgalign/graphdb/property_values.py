"""The values of Neo4j's properties as text and type, the same under either major version of the driver."""

import neo4j.spatial
import neo4j.time

from kgalign.text.cells import as_text
from kgalign.text.value_types import DATE, DATETIME, type_of

# What a property can hold besides bytes and vectors. Those two are no values to compare. A vector arrives as a Vector
# from driver 6, and as a map that stands in for it from driver 5.
TEMPORAL = (neo4j.time.Date, neo4j.time.DateTime, neo4j.time.Time, neo4j.time.Duration)
COMPARABLE = (str, bool, int, float, neo4j.spatial.Point, *TEMPORAL)


def typed_texts(value: object) -> list[tuple[str, str]]:
    """Return the text and the type of a property's value, or of each item if it is a list."""
    items = value if isinstance(value, list) else [value]
    return [(_text(item), _type(item)) for item in items if isinstance(item, COMPARABLE)]


def _text(value: object) -> str:
    if isinstance(value, neo4j.spatial.Point):
        return f"{type(value).__name__}({', '.join(map(str, value))})"
    return as_text(value)


def _type(value: object) -> str:
    """The driver's dates are no subclasses of Python's. Times of day and durations count as text."""
    if isinstance(value, neo4j.time.DateTime):
        return DATETIME
    return DATE if isinstance(value, neo4j.time.Date) else type_of(value)
