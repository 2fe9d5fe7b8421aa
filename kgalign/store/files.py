"""Where kgalign keeps files, who may read them, and how it writes them whole or not at all."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from kgalign.data.errors import KgalignError
from kgalign.store import drafts

# These three folders lie in the home.
RUNS = "runs"
DRAFTS = "kgalign-drafts"
CLAIMS = "kgalign-trainings"

ENCODED_NAMES = "names.sqlite"  # This file lies in the cache.
UID_GLOB = "[0-9a-f]" * 32  # This matches the folder of any dataset's runs.


def home() -> Path:
    """Return the folder of the local server's data and the runs, which is made private.

    A folder that KGALIGN_HOME names keeps its mode if it exists, since the user may have made it.
    """
    return _own_folder("KGALIGN_HOME", platformdirs.user_data_dir("kgalign"))


def tidy_home() -> None:
    """Delete abandoned drafts, and close the runs and encoded names that others can read. A command does this once."""
    folder = home()
    _restrict_runs(folder / RUNS)
    restrict(_location("KGALIGN_CACHE", _default_cache()) / ENCODED_NAMES)
    drafts.sweep(folder / DRAFTS)


def _restrict_runs(runs: Path) -> None:
    """Close each dataset's folder of runs, and `runs` itself unless it holds something of the user's too."""
    with suppress(OSError):
        own = [folder for folder in runs.glob(UID_GLOB) if _holds_runs(folder)]
        for folder in own:
            restrict(folder)
        if own and not runs.is_symlink() and len(own) == len(list(runs.iterdir())):
            restrict(runs)


def _holds_runs(folder: Path) -> bool:
    return any(folder.glob("*/run.json")) or any(folder.glob("checkpoints"))


def cache() -> Path:
    """Return the folder of downloads and encoded names, which every home shares."""
    return _own_folder("KGALIGN_CACHE", _default_cache())


def _default_cache() -> str:
    return platformdirs.user_cache_dir("kgalign")


def _location(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()


def _own_folder(variable: str, default: str) -> Path:
    folder = _location(variable, default)
    # Whatever has to write there reports the failure, and a command that only reads needs no folder.
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.environ.get(variable) and not Path(default).is_symlink():
        restrict(folder)
    return folder


def make_private_folder(folder: Path) -> None:
    """Make a folder, and each missing one above it, for the owner alone. Those that exist stay as they are."""
    for path in reversed((folder, *folder.parents)):
        if not path.is_dir():
            path.mkdir(mode=0o700, exist_ok=True)


def restrict(path: Path) -> None:
    """Take all rights to a file or folder from the group and from others, where it exists and allows that."""
    with suppress(OSError):
        mode = path.stat().st_mode
        if mode & 0o077:
            path.chmod(mode & ~0o077)


def shipped(folder: str) -> Path:
    """Return the path of `cypher` or `loaders`, which lie beside the package in a checkout and inside it in a wheel."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_explicit_path(given: str | Path) -> bool:
    """Return whether an argument is written so that it can only be a path and not a name, as `./NAME` is."""
    if isinstance(given, Path):
        return True
    text = given.replace(os.sep, "/")
    return Path(given).is_absolute() or text.partition("/")[0] in (".", "..") or text.endswith("/")


def require_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise KgalignError(f"{folder} is already there, and kgalign will not overwrite it; name a new folder")


def require_new_file(path: Path) -> None:
    if path.is_file() or path.is_dir():
        raise KgalignError(f"{path} is already there, and kgalign will not overwrite it; name a new file")


@contextmanager
def atomically(target: Path, private: bool = False) -> Iterator[Path]:
    """Yield a path at which to make a file or folder, which becomes `target` once the block has succeeded.

    Only the owner can read a `private` one. A file or an empty folder that is replaced keeps its mode.
    """
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with drafts.scratch_folder(target.parent, home() / DRAFTS) as scratch:
        draft = scratch / "draft"
        yield draft
        if private:
            for path in (draft, *draft.rglob("*")):
                restrict(path)
        if target.exists() and target.is_dir() == draft.is_dir():
            shutil.copymode(target, draft)
            if os.name == "nt" and target.is_dir():
                target.rmdir()  # Windows renames nothing onto a folder
        draft.replace(target)
