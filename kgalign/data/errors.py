"""The errors that kgalign raises on purpose. Each message says what was wrong, where, and what to do."""

import os
from pathlib import Path, PosixPath, WindowsPath
from typing import TYPE_CHECKING

# Path itself has subclasses only from Python 3.12 on.
if TYPE_CHECKING or os.name != "nt":  # noqa: SIM108
    _LocalPath = PosixPath
else:
    _LocalPath = WindowsPath


class InMemory(_LocalPath):
    """What a table in memory is called, in the place of a file's path. Its lines are its rows, counted from 1."""


class KgalignError(Exception):
    """The root of kgalign's errors."""


class InputError(KgalignError):
    """A file cannot be read as what it should be."""

    def __init__(self, path: Path, line: int | None, cause: str) -> None:
        where = f"row {line} (counted from 1)" if isinstance(path, InMemory) else f"line {line}"
        super().__init__(f"{path}, {where}: {cause}" if line else f"{path}: {cause}")
        self.path = path


class NoIdError(InputError):
    """No column of a table can be told to be its id."""


class ServerError(KgalignError):
    """Neo4j cannot be started or reached, or refused a statement."""


def check_format(found: object, latest: int, what: str) -> None:
    """Refuse stored data that a later release wrote. This one reads every format from 1 to `latest`."""
    if found not in range(1, latest + 1):
        known = "format 1" if latest == 1 else f"formats 1 to {latest}"
        raise KgalignError(f"{what} has format {found}, and this kgalign reads {known}; upgrade kgalign")
