"""XML through expat, which reads the declared encoding, limits the expansion of entities, and fetches nothing."""

import fileinput
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import IO, cast
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from kgalign.data.errors import InputError
from kgalign.io.streams.lines import LONGEST, reading

PART = 2**20  # bytes of a long line that are parsed at once
LONG = 2**13  # bytes of a tag
DEEPEST = 1000  # elements within each other


def parsed(path: Path, parser: expat.XMLParserType) -> Iterator[int]:
    """Feed a file to `parser`, and yield a line's number after each line."""
    parser.buffer_text, parser.ExternalEntityRefHandler = True, lambda *_: 0
    size = waiting = 0
    with reading(path), cast(IO[bytes], fileinput.hook_compressed(path, "rb")) as file:
        try:
            # Before 2.6, expat scans an unfinished tag or comment anew with each part, so there the parts double.
            while part := file.read(waiting) if waiting > LONG else file.readline(PART):
                number, size = parser.CurrentLineNumber, size + len(part)
                parser.Parse(part)
                if (waiting := size - parser.CurrentByteIndex) > LONGEST:
                    raise InputError(path, number, f"a tag is longer than the limit of {LONGEST:,} bytes")
                yield number
            parser.Parse(b"", True)
            yield parser.CurrentLineNumber
        except (expat.ExpatError, ValueError) as error:
            raise InputError(path, parser.CurrentLineNumber, _cause(str(error).split(": line")[0])) from None


def _cause(message: str) -> str:
    if "amplification" in message:
        return "its XML entities expand past the limit: to over 8 MiB, and 100 times the file's size"
    if "external entity" in message:
        return "an XML entity stands for another file, and kgalign opens none"
    if "invalid token" in message or "encoding" in message:
        return f"{message}; XML must be UTF-8 or declare its encoding in its first line, and --encoding has no say"
    return f"not XML: {message}"


def plain_xml(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line's markup with its number, free of entities and declarations."""
    parser, written, depth, text = expat.ParserCreate(), StringIO(), 0, 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth, text
        depth, text = depth + 1, 0
        if depth > DEEPEST:
            raise InputError(path, parser.CurrentLineNumber, f"elements are nested past the limit of {DEEPEST:,}")
        written.write(f"<{name}{''.join(f' {key}={quoteattr(value)}' for key, value in attributes.items())}>")

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        written.write(f"</{name}>")

    def characters(part: str) -> None:
        nonlocal text
        if (text := text + len(part)) > LONGEST:
            raise InputError(path, parser.CurrentLineNumber, f"a text is longer than the limit of {LONGEST:,}")
        written.write(escape(part, {"\r": "&#13;"}))

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, characters
    for number in parsed(path, parser):
        yield number, written.getvalue()
        written = StringIO()
