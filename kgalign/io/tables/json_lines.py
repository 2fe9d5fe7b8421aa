"""Tables in JSON Lines, which has one object on each line."""

from collections.abc import Collection, Iterator
from pathlib import Path

from kgalign.data.errors import InputError
from kgalign.io.streams.json import TOO_DEEP, parse_json
from kgalign.io.streams.lines import lines
from kgalign.io.tables.nested import Record, table_of_records
from kgalign.io.tables.table import Table


def read_json_lines(path: Path, encoding: str, headings: Collection[str]) -> Table:
    try:
        return table_of_records(path, _records(path, encoding))
    except RecursionError:
        raise InputError(path, None, TOO_DEEP) from None


def _records(path: Path, encoding: str) -> Iterator[Record]:
    for number, line in lines(path, encoding):
        if line.strip():
            if line.lstrip().startswith("["):
                raise InputError(path, number, "expected one JSON object on each line, and not a JSON array")
            record = parse_json(path, line, number)
            if not isinstance(record, dict):
                raise InputError(path, number, "expected one JSON object on each line")
            yield number, record
