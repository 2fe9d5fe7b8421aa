"""Typed values, from a worksheet or from Neo4j, as the text that a file would hold."""


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else value.isoformat() if hasattr(value, "isoformat") else str(value)
