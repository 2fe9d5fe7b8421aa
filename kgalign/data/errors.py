"""The errors that kgalign raises on purpose. Each message says what was wrong, where, and what to do."""

from pathlib import Path


class KgalignError(Exception):
    """The root of kgalign's errors."""


class InputError(KgalignError):
    """A file cannot be read as what it should be."""

    def __init__(self, path: Path, line: int | None, cause: str) -> None:
        super().__init__(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")


class ServerError(KgalignError):
    """Neo4j cannot be started or reached, or refused a statement."""


def check_format(found: object, latest: int, what: str) -> None:
    """Refuse stored data that a later release wrote. This one reads every format from 1 to `latest`."""
    if found not in range(1, latest + 1):
        known = "format 1" if latest == 1 else f"formats 1 to {latest}"
        raise KgalignError(f"{what} has format {found}, and this kgalign reads {known}; upgrade kgalign")
