"""Opening a file that may be compressed, with a limit on how far it may expand."""

import bz2
import gzip
import io
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any, cast

from kgalign.data.errors import InputError

DECOMPRESSORS: dict[str, Callable[[IO[bytes]], io.BufferedIOBase]] = {".gz": gzip.open, ".bz2": bz2.open}
ALWAYS_ALLOWED_BYTES = 2**25
MAX_EXPANSION = 200  # Real RDF and tables expand up to about 60 times.


def suffix_of(path: Path) -> str:
    """Return the suffix of the decompressed file, in lower case."""
    return _decompressed_name(path).suffix.lower()


def stem_of(path: Path) -> str:
    """Return the file's name without the suffix of its format and that of its compression."""
    return _decompressed_name(path).stem


def _decompressed_name(path: Path) -> Path:
    return Path(path.stem) if path.suffix in DECOMPRESSORS else path


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for its bytes, which are decompressed if its name says so. A failure to read is an InputError."""
    try:
        with path.open("rb") as file:
            if path.suffix in DECOMPRESSORS:
                with closing(_decompressed_blocks(path, file)) as blocks:
                    yield cast(IO[bytes], io.BufferedReader(BlockStream(blocks)))
            else:
                yield file
    except (OSError, LookupError, UnicodeError, EOFError, zlib.error) as error:
        raise InputError(path, None, getattr(error, "strerror", None) or str(error)) from None


def check_expansion(path: Path, compressed_bytes: int, expanded_bytes: int) -> None:
    """Refuse a file that expands so far that it could fill the memory."""
    if expanded_bytes > max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * compressed_bytes):
        limit = f"to over {ALWAYS_ALLOWED_BYTES >> 20} MiB, and {MAX_EXPANSION} times its size"
        raise InputError(path, None, f"it expands past the limit: {limit}; if that is right, give it uncompressed")


def _decompressed_blocks(path: Path, file: IO[bytes]) -> Generator[bytes, None, None]:
    """Yield the file's content. A block is large enough to break the limit, so a refusal comes before slow parsing."""
    with DECOMPRESSORS[path.suffix](file) as decompressed:
        while block := decompressed.read(ALWAYS_ALLOWED_BYTES + 1):
            if file.seekable():  # A pipe cannot say how much of it has been read.
                check_expansion(path, file.tell(), decompressed.tell())
            yield block


class BlockStream(io.RawIOBase):
    """A readable file made from blocks of bytes. It asks for a block only when the last one has been read whole."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._unread:
            self._unread = memoryview(next(filter(None, self._blocks), b""))
        size = min(len(buffer), len(self._unread))
        buffer[:size] = self._unread[:size]
        self._unread = self._unread[size:]
        return size
