"""Scratch folders for unfinished files, which the next command deletes if their own command was killed.

Each has an entry in a register, which is a folder of the home: a lock that its command holds, and a note of where the
scratch folder was made. The system releases the lock when the command dies, so a free lock marks an abandoned draft.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from filelock import FileLock

PREFIX = ".kgalign-"


@contextmanager
def scratch_folder(parent: Path, register: Path) -> Iterator[Path]:
    """Yield a private folder from which a file can be renamed into `parent`, and delete it afterwards.

    It lies in the register if that is on the same file system, so that a killed command leaves nothing in `parent`.
    """
    token = token_hex(8)
    scratch = parent / f"{PREFIX}{token}"
    with ExitStack() as cleanup:
        # A home that cannot be written to is no reason to refuse an output elsewhere.
        with suppress(OSError):
            register.mkdir(mode=0o700, exist_ok=True)
            cleanup.callback(_unregister, register, token)
            cleanup.enter_context(FileLock(register / f"{token}.lock"))
            (register / f"{token}.note").write_bytes(os.fsencode(parent))
        # Made in `parent`, the folder passes that one's group and default permissions on to the files in it.
        scratch.mkdir(mode=0o700)
        with suppress(OSError):
            scratch = scratch.rename(register / token)
        cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
        yield scratch


def sweep(register: Path) -> None:
    """Delete the scratch folders of the commands that have died."""
    for note in register.glob("*.note"):
        token = note.stem
        # The lock of a live command raises a TimeoutError, which is an OSError.
        with suppress(OSError):
            # The note is gone if its command has just finished, and taking the lock has then made that file anew.
            with FileLock(register / f"{token}.lock", timeout=0), suppress(FileNotFoundError):
                parent = Path(os.fsdecode(note.read_bytes()))
                for scratch in (register / token, parent / f"{PREFIX}{token}"):
                    with suppress(FileNotFoundError):
                        shutil.rmtree(scratch)
            _unregister(register, token)


def _unregister(register: Path, token: str) -> None:
    for suffix in ("note", "lock"):
        with suppress(OSError):
            (register / f"{token}.{suffix}").unlink()
