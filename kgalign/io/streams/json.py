"""Parsing JSON, with errors that name the place."""

import json
from decimal import Decimal
from pathlib import Path

from kgalign.data.errors import InputError

TOO_DEEP = "its JSON is nested too deeply"


def parse_json(path: Path, text: str, line: int | None = None, exact: bool = True) -> object:
    """Parse one `line` of a file, or all of it. With `exact`, a decimal number keeps its digits."""
    try:
        return json.loads(text, parse_float=Decimal if exact else float)
    except json.JSONDecodeError as error:
        raise InputError(path, line or error.lineno, f"not JSON: {error.msg}, in column {error.colno}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(path, line, f"not JSON that kgalign can read: {error}") from None
