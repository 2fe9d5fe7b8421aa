"""Parsing one RDF file with pyoxigraph: strictly where it is sound, and leniently where a flaw does no harm."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, cast

from pyoxigraph import NamedNode, Quad, RdfFormat, parse

from kgalign.data.errors import InputError
from kgalign.data.progress import log
from kgalign.io.sources.rdf.jsonld import offline_document
from kgalign.io.streams.compression import BlockStream
from kgalign.io.streams.lines import lines
from kgalign.io.streams.xml import plain_xml

LINE_BASED = (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
LINES_PER_BLOCK = 2000
MAX_SKIP_WARNINGS = 3
MAX_SHOWN_IRI_LENGTH = 100
MAX_SHOWN_CAUSE_LENGTH = 300
# Even the lenient parser cannot get past a language tag such as en_US at the end of a literal.
_BROKEN_TAG = re.compile(r"""(?<![\\\s,>(\[])"@(?![A-Za-z]+(?:-[A-Za-z0-9]+)*(?![\w-]))[\w-]*(?=\s*(?:[.;,\]<]|$))""")

NumberedText = Iterator[tuple[int, str]]
"""Parts of a file, each with the number of the line on which it begins, or 0 if that is not known."""


class StrictParsingError(Exception):
    """The strict parser stopped at something that the lenient one may get past."""

    def __init__(self, flaw: InputError) -> None:
        self.flaw = flaw


@dataclass
class Parser:
    path: Path
    syntax: RdfFormat
    encoding: str
    skip_malformed: bool
    skipped: int
    """How many malformed lines have been skipped, in this file and in earlier ones."""
    malformed_iris: dict[object, InputError] = field(default_factory=dict)
    """The first error for each subject that has a triple with a malformed IRI. Such triples are not yielded."""
    _line: int = 1

    def quads(self) -> Iterator[Quad]:
        """Yield the file's quads. After a StrictParsingError, start again with `lenient_quads`."""
        if self.syntax in LINE_BASED:
            return self._line_based_quads()
        if self.syntax == RdfFormat.JSON_LD:
            # The strict parser would drop a triple with a flaw, and say nothing.
            return self.lenient_quads()
        return self._strict_quads()

    def lenient_quads(self) -> Iterator[Quad]:
        """Yield the quads whose IRIs are sound. A syntax error is final, since the parser cannot go on after it."""
        text: NumberedText
        if self.syntax == RdfFormat.JSON_LD:
            text = iter([(0, offline_document(self.path, self.encoding))])
        elif self.syntax == RdfFormat.RDF_XML:
            text = plain_xml(self.path)
        else:
            text = ((number, _BROKEN_TAG.sub('"', line)) for number, line in self._lines())
        try:
            for quad in self._parse(text, lenient=True):
                if self._has_sound_iris(self._line, quad):
                    yield quad
        except SyntaxError as error:
            number = (error.lineno or self._line) if self._line else None
            raise self._error(number, error) from None

    def _strict_quads(self) -> Iterator[Quad]:
        text: NumberedText
        if self.syntax == RdfFormat.RDF_XML:
            text = plain_xml(self.path)
        else:
            # The parser counts these lines itself, and would scan a long literal anew with each of them.
            text = ((block[0][0], _joined(block)) for block in self._blocks())
        try:
            yield from self._parse(text, lenient=False)
        except SyntaxError as error:
            raise StrictParsingError(self._error(error.lineno or self._line, error)) from None

    def _line_based_quads(self) -> Iterator[Quad]:
        """Yield the quads. After an error the parser may swallow good lines, so that block is parsed line by line."""
        has_warned = False
        for block in self._blocks():
            try:
                yield from list(parse(_joined(block), self.syntax))
            except SyntaxError:
                for number, line in block:
                    try:
                        yield from list(parse(line, self.syntax))
                    except SyntaxError as error:
                        quads = self._quads_of_flawed_line(number, line)
                        if quads and not has_warned:
                            warn_of_flaw(self._error(number, error))
                            has_warned = True
                        yield from quads

    def _quads_of_flawed_line(self, number: int, line: str) -> list[Quad]:
        try:
            quads = list(parse(_BROKEN_TAG.sub('"', line), self.syntax, lenient=True))
        except SyntaxError as error:
            self._skip(number, error)
            return []
        return [quad for quad in quads if self._has_sound_iris(number, quad)]

    def _lines(self) -> NumberedText:
        return lines(self.path, self.encoding, allows_nul=True)

    def _blocks(self) -> Iterator[list[tuple[int, str]]]:
        numbered_lines = self._lines()
        while block := list(islice(numbered_lines, LINES_PER_BLOCK)):
            yield block

    def _parse(self, text: NumberedText, lenient: bool) -> Iterator[Quad]:
        """Yield the text's quads. The parser is given one part at a time, so that `_line` is where it is."""

        def parts() -> Iterator[bytes]:
            for number, part in text:
                self._line = number
                yield part.encode()

        stream = cast(IO[bytes], BlockStream(parts()))
        try:
            yield from parse(stream, self.syntax, base_iri=self.path.resolve().as_uri(), lenient=lenient)
        except MemoryError as error:
            raise InputError(self.path, self._line, f"a term is too long ({error})") from None

    def _has_sound_iris(self, number: int, quad: Quad) -> bool:
        """Say whether a quad's IRIs are well formed. If one is not, skip the quad or note the error."""
        for node in quad.triple:
            if not isinstance(node, NamedNode):
                continue
            try:
                NamedNode(node.value)
            except ValueError as error:
                cause = ValueError(f"the IRI <{node.value[:MAX_SHOWN_IRI_LENGTH]}> is malformed: {error}")
                if self.skip_malformed:
                    self._skip(number, cause)
                else:
                    self.malformed_iris.setdefault(quad.subject, self._error(number, cause, can_skip=True))
                return False
        return True

    def _skip(self, number: int, error: Exception) -> None:
        """Count a malformed line, or raise its error unless the user asked to skip such lines."""
        if not self.skip_malformed:
            raise self._error(number, error, can_skip=True) from None
        if self.skipped < MAX_SKIP_WARNINGS:
            log.warning("Skipping %s", self._error(number, error))
        self.skipped += 1

    def _error(self, number: int | None, error: Exception, can_skip: bool = False) -> InputError:
        cause = re.sub(r"^Parser error .*?: ", "", str(error.args[0]))[:MAX_SHOWN_CAUSE_LENGTH]
        if "\\0" in cause or "\0" in cause:
            cause += "; if the file is UTF-16, give --encoding"
        elif can_skip:
            cause += "; --skip-malformed skips and counts such lines"
        return InputError(self.path, number, cause)


def warn_of_flaw(flaw: InputError) -> None:
    log.warning("%s. That is in a language tag, a datatype or the like, and the file is read whole", flaw)


def _joined(block: list[tuple[int, str]]) -> str:
    return "".join(line for _, line in block)
