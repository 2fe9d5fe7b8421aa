"""Where kgalign keeps files, and how it writes them whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from kgalign.core.errors import KgalignError


def home() -> Path:
    """The local server's data and the runs."""
    return Path(os.environ.get("KGALIGN_HOME") or platformdirs.user_data_dir("kgalign")).expanduser().resolve()


def cache() -> Path:
    """Downloads and encoded names, which every home shares."""
    return Path(os.environ.get("KGALIGN_CACHE") or platformdirs.user_cache_dir("kgalign")).expanduser().resolve()


def shipped(folder: str) -> Path:
    """`cypher/` or `loaders/`: beside the package in a checkout, inside it in a wheel."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def require_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise KgalignError(f"{folder} is already there, and kgalign will not overwrite it; name a new folder")


def require_new_file(path: Path) -> None:
    if path.is_file() or path.is_dir():
        raise KgalignError(f"{path} is already there, and kgalign will not overwrite it; name a new file")


@contextmanager
def atomically(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder, which becomes `target` once the block has succeeded."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".kgalign-") as scratch:
        draft = Path(scratch) / "draft"
        yield draft
        draft.replace(target)
