"""The types of values. Values are stored as text, and each attribute of a graph has one type beside them."""

import datetime
from decimal import Decimal
from numbers import Integral, Real

TEXT, INTEGER, FLOAT, BOOLEAN, DATE, DATETIME = "text", "integer", "float", "boolean", "date", "datetime"


def type_of(value: object) -> str:
    """Return the type of a value that came typed from a workbook, a Parquet or JSON file, or Neo4j."""
    if isinstance(value, bool):
        return BOOLEAN
    if isinstance(value, Integral):
        return INTEGER
    if isinstance(value, Real | Decimal):
        return FLOAT
    if isinstance(value, datetime.datetime):
        return DATETIME
    return DATE if isinstance(value, datetime.date) else TEXT
