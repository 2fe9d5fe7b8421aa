"""The folders that kgalign stores: a manifest in JSON, and the files whose checksums it lists.

Reading one gives a clear error if it is damaged, or if a later release wrote it.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel
from safetensors import SafetensorError

from kgalign.data.errors import KgalignError, check_format
from kgalign.store.files import file_checksum

M = TypeVar("M", bound=BaseModel)
Upgrade = Callable[[dict[str, Any], int], dict[str, Any]]
CHECKSUMS = "checksums"  # Under this key, a manifest lists the checksums of the other files.
OWN_CHECKSUM = "sha256"  # Under this key, it has its own.


class DamageError(KgalignError):
    """A stored folder does not hold what was written to it."""


@contextmanager
def damage_reported(folder: Path) -> Iterator[None]:
    """Turn any failure to read the folder within the block into a KgalignError of one line."""
    try:
        yield
    except PermissionError as error:
        raise KgalignError(f"cannot read {error.filename or folder}: only its owner may") from error
    except (OSError, ValueError, KeyError, TypeError, SafetensorError, pa.ArrowException) as error:
        cause = str(error).partition("\n")[0]
        raise DamageError(f"{folder} is damaged or incomplete: {cause}") from error


def write_manifest(path: Path, manifest: BaseModel, other_checksums: dict[str, str] | None = None) -> None:
    """Write the manifest last. It lists the checksums of the tables beside it, and any others that are given."""
    checksums = {table.name: file_checksum(table) for table in sorted(path.parent.glob("*.parquet"))}
    content = json.loads(manifest.model_dump_json()) | {CHECKSUMS: checksums | (other_checksums or {})}
    content[OWN_CHECKSUM] = _content_checksum(content)
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False), "utf-8")


def _content_checksum(content: dict[str, Any]) -> str:
    """Return a checksum of a manifest's values, which does not depend on the layout of its text."""
    values = {key: value for key, value in content.items() if key != OWN_CHECKSUM}
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _read_json(manifest_path: Path) -> dict[str, Any]:
    try:
        content = json.loads(manifest_path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{manifest_path.name} is not JSON") from error
    if not isinstance(content, dict) or "format" not in content:
        raise ValueError(f"{manifest_path.name} is not one that kgalign wrote")
    return content


class StoredFolder(Generic[M]):
    """A folder whose manifest is sound.

    `manifest` has the latest format, to which `upgrade` brings its content, and `format` is that of the files.
    `checksums` is empty if the folder was stored without any, as only format 1 may be.
    """

    def __init__(self, manifest_path: Path, model: type[M], latest_format: int, upgrade: Upgrade | None = None) -> None:
        self.folder = manifest_path.parent
        with damage_reported(self.folder):
            content = _read_json(manifest_path)
            check_format(content["format"], latest_format, str(self.folder))
            self.format: int = content["format"]
            has_checksums = self.format > 1 or CHECKSUMS in content or OWN_CHECKSUM in content
            if has_checksums and content.get(OWN_CHECKSUM) != _content_checksum(content):
                raise ValueError(f"{manifest_path.name} does not match its checksum")
            self.checksums: dict[str, str] = content.get(CHECKSUMS, {})
            if upgrade:
                content = upgrade(content, self.format)
            self.manifest = model.model_validate(content | {"format": latest_format})

    def tables(self) -> list[str]:
        """Return the names of the Parquet files that the folder should hold."""
        names = self.checksums or (path.name for path in self.folder.iterdir())
        return sorted(name for name in names if name.endswith(".parquet"))

    def table(self, name: str) -> pd.DataFrame:
        with damage_reported(self.folder):
            if self.checksums:
                self.verify(name, file_checksum(self.folder / name))
            return pd.read_parquet(self.folder / name)

    def verify(self, name: str, checksum: str) -> None:
        with damage_reported(self.folder):
            if self.checksums.get(name) != checksum:
                raise ValueError(f"{name} does not match its checksum")
