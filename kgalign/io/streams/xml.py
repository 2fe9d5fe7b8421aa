"""XML through expat, which reads the declared encoding, limits the expansion of entities, and fetches nothing."""

from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from kgalign.data.errors import InputError
from kgalign.io.streams.compression import opened
from kgalign.io.streams.lines import MAX_LINE_LENGTH

MAX_PART_BYTES = 2**20  # A longer line is parsed in parts.
LONG_TAG_BYTES = 2**13
MAX_DEPTH = 1000


def feed_lines(path: Path, parser: expat.XMLParserType) -> Iterator[int]:
    """Feed a file to `parser`, and yield a line's number after each line."""
    parser.buffer_text = True
    parser.ExternalEntityRefHandler = lambda *_: 0  # The parser takes 0 as a refusal.
    fed_bytes = 0
    unparsed_bytes = 0
    with opened(path) as file:
        try:
            # Before 2.6, expat scans an unfinished tag or comment anew with each part, so there the parts double.
            while (
                part := file.read(unparsed_bytes) if unparsed_bytes > LONG_TAG_BYTES else file.readline(MAX_PART_BYTES)
            ):
                number = parser.CurrentLineNumber
                parser.Parse(part)
                fed_bytes += len(part)
                unparsed_bytes = fed_bytes - parser.CurrentByteIndex
                if unparsed_bytes > MAX_LINE_LENGTH:
                    raise InputError(path, number, f"a tag is longer than the limit of {MAX_LINE_LENGTH:,} bytes")
                yield number
            parser.Parse(b"", True)
            yield parser.CurrentLineNumber
        except (expat.ExpatError, ValueError) as error:
            raise InputError(path, parser.CurrentLineNumber, _cause(error)) from None


def _cause(error: Exception) -> str:
    """Explain one of expat's errors to the user."""
    message = str(error).split(": line")[0]
    if "amplification" in message:
        return "its XML entities expand past the limit: to over 8 MiB, and 100 times the file's size"
    if "external entity" in message:
        return "an XML entity stands for another file, and kgalign opens none"
    if "invalid token" in message or "encoding" in message:
        return f"{message}; XML must be UTF-8 or declare its encoding in its first line, and --encoding has no say"
    return f"not XML: {message}"


def plain_xml(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line's markup with its number, free of entities and declarations, so that any parser may read it."""
    parser = expat.ParserCreate()
    markup = StringIO()
    depth = 0
    text_length = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth, text_length
        depth += 1
        text_length = 0
        if depth > MAX_DEPTH:
            raise InputError(path, parser.CurrentLineNumber, f"elements are nested past the limit of {MAX_DEPTH:,}")
        written_attributes = "".join(f" {key}={quoteattr(value)}" for key, value in attributes.items())
        markup.write(f"<{name}{written_attributes}>")

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        markup.write(f"</{name}>")

    def characters(text: str) -> None:
        nonlocal text_length
        text_length += len(text)
        if text_length > MAX_LINE_LENGTH:
            raise InputError(path, parser.CurrentLineNumber, f"a text is longer than the limit of {MAX_LINE_LENGTH:,}")
        markup.write(escape(text, {"\r": "&#13;"}))

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = characters
    for number in feed_lines(path, parser):
        yield number, markup.getvalue()
        markup = StringIO()
