"""Files that are compressed, and the limit on how far they may expand."""

import bz2
import gzip
from pathlib import Path

from kgalign.data.errors import InputError

PACKED = {".gz": gzip.open, ".bz2": bz2.open}
ALWAYS_ALLOWED = 2**25  # bytes
MAX_EXPANSION = 200  # Real RDF and tables expand up to about 60 times.
CHUNK = 2**20


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    """Refuse a file in which `packed` bytes stand for so many `unpacked` ones that they could fill the memory."""
    if unpacked > max(ALWAYS_ALLOWED, MAX_EXPANSION * packed):
        limit = f"to over {ALWAYS_ALLOWED >> 20} MiB, and {MAX_EXPANSION} times its size"
        raise InputError(path, None, f"it expands past the limit: {limit}; if that is right, give it uncompressed")


def check_packed(path: Path) -> None:
    """Unpack a .gz or .bz2 file without keeping any of it, so that the refusal comes before the slow parsing."""
    if path.suffix not in PACKED or not path.is_file():
        return
    with path.open("rb") as packed, PACKED[path.suffix](packed) as unpacked:  # type: ignore[operator]
        while unpacked.read(CHUNK):
            check_expansion(path, packed.tell(), unpacked.tell())
