"""Text files, line by line. A name that ends in .gz or .bz2 is unpacked on the way."""

import fileinput
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from kgalign.data.errors import InputError
from kgalign.io.streams.compression import PACKED, check_packed

LONGEST = 2**24  # characters in a line


def suffix_of(path: Path) -> str:
    """Return the suffix of the unpacked file, in lower case."""
    return _unpacked_name(path).suffix.lower()


def stem_of(path: Path) -> str:
    """Return the file's name without the suffix of its format and that of its compression."""
    return _unpacked_name(path).stem


def _unpacked_name(path: Path) -> Path:
    return Path(path.stem) if path.suffix in PACKED else path


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Check how far the file expands, and turn what goes wrong in reading it into an InputError."""
    try:
        check_packed(path)
        yield
    except (OSError, LookupError, UnicodeError, EOFError, zlib.error) as error:
        raise InputError(path, None, getattr(error, "strerror", None) or str(error)) from None


def lines(path: Path, encoding: str, cut_at: int | None = None, nul: bool = False) -> Iterator[tuple[int, str]]:
    """Each line with its number. A long one is refused, or with `cut_at` comes in parts.

    A NUL character is the sign of UTF-16 or of a binary file, unless the format allows a `nul`.
    """
    number, wrong = 1, f"not {encoding} text; name the file's encoding with --encoding"
    with reading(path), fileinput.hook_compressed(path, "r", encoding=encoding) as file:
        try:
            for line in iter(partial(file.readline, cut_at or LONGEST + 1), ""):
                if "\0" in line and not nul:
                    raise InputError(path, number, f"a NUL character, so {wrong}")
                if len(line) > LONGEST:
                    raise InputError(path, number, f"the line is longer than the limit of {LONGEST:,} characters")
                yield number, line.removeprefix("\ufeff")
                number += line.endswith("\n")
        except UnicodeDecodeError as error:
            number += error.object.count(b"\n", 0, error.start)
            raise InputError(path, number, f"{wrong}, or end a gzip file's name in .gz") from None


def all_lines(path: Path, encoding: str) -> list[str]:
    """Return the file's lines, without line breaks."""
    return [line.removesuffix("\n") for _, line in lines(path, encoding)]
