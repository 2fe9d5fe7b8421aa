"""Text files, line by line."""

from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path

from kgalign.data.errors import InputError
from kgalign.io.streams.compression import opened

MAX_LINE_LENGTH = 2**24


def lines(path: Path, encoding: str, cut_at: int | None = None, allows_nul: bool = False) -> Iterator[tuple[int, str]]:
    """Yield each line with its number. A very long line is refused, or comes in parts of `cut_at` characters.

    A NUL character is taken as the sign of UTF-16 or of a binary file, unless the format allows it.
    """
    wrong_encoding = f"not {encoding} text; name the file's encoding with --encoding"
    max_length = cut_at or MAX_LINE_LENGTH + 1
    number = 1
    with opened(path) as binary, TextIOWrapper(binary, encoding) as file:
        try:
            while line := file.readline(max_length):
                if "\0" in line and not allows_nul:
                    raise InputError(path, number, f"a NUL character, so {wrong_encoding}")
                if len(line) > MAX_LINE_LENGTH:
                    cause = f"the line is longer than the limit of {MAX_LINE_LENGTH:,} characters"
                    raise InputError(path, number, cause)
                yield number, line.removeprefix("\ufeff")
                if line.endswith("\n"):
                    number += 1
        except UnicodeDecodeError as error:
            number += error.object.count(b"\n", 0, error.start)
            raise InputError(path, number, f"{wrong_encoding}, or end a gzip file's name in .gz") from None


def all_lines(path: Path, encoding: str) -> list[str]:
    """Return the file's lines, without line breaks."""
    return [line.removesuffix("\n") for _, line in lines(path, encoding)]
