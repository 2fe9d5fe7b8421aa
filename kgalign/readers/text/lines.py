"""A text file that is too large to hold, line by line."""

import fileinput
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from kgalign.core.errors import InputError
from kgalign.readers.tables import not_text

LONGEST = 2**20  # characters; a longer line comes in parts


def lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Each line with its number. A name that ends in .gz or .bz2 is unpacked on the way."""
    number = 1
    try:
        with fileinput.hook_compressed(path, "r", encoding=encoding) as file:
            for line in iter(partial(file.readline, LONGEST), ""):
                if "\0" in line:
                    raise InputError(path, number, f"a NUL character, so {not_text(encoding)}")
                yield number, line.removeprefix("\ufeff")
                number += line.endswith("\n")
    except UnicodeDecodeError as error:
        cause = f"{not_text(encoding)}, or end a gzip file's name in .gz"
        raise InputError(path, number + error.object.count(b"\n", 0, error.start), cause) from None
    except (OSError, LookupError, UnicodeError, EOFError, zlib.error) as error:
        raise InputError(path, None, getattr(error, "strerror", None) or str(error)) from None
