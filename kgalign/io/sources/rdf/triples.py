"""An RDF file as a table of triples. The parser streams, and never opens anything else."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

import pandas as pd
from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, parse

from kgalign.data.errors import InputError
from kgalign.data.progress import log
from kgalign.data.vocabulary import BLANK, XSD
from kgalign.io.sources.rdf.jsonld import offline_document
from kgalign.io.streams.lines import lines, suffix_of
from kgalign.io.streams.xml import plain_xml

SYNTAXES = {".nt": RdfFormat.N_TRIPLES, ".nq": RdfFormat.N_QUADS, ".ttl": RdfFormat.TURTLE, ".trig": RdfFormat.TRIG}
SYNTAXES |= {".n3": RdfFormat.TURTLE} | dict.fromkeys([".rdf", ".owl", ".rdfs", ".xml"], RdfFormat.RDF_XML)
SYNTAXES |= {".jsonld": RdfFormat.JSON_LD}
BY_LINE = (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
COLUMNS = ["subject", "predicate", "object", "language", "datatype"]  # Only a literal has the last two.
BLOCK = 2000  # lines that are parsed at once, and triples that are kept as Python's strings
# A language tag that even a lenient parser cannot get past, such as en_US, at the end of a literal.
_BROKEN_TAG = re.compile(r"""(?<![\\\s,>(\[])"@(?![A-Za-z]+(?:-[A-Za-z0-9]+)*(?![\w-]))[\w-]*(?=\s*(?:[.;,\]<]|$))""")


class _Stream(io.RawIOBase):
    """Numbered text as UTF-8, a part to each read, so that `number` is where the parser is."""

    def __init__(self, parts: Iterator[tuple[int, str]]) -> None:
        self._parts, self._rest, self.number = parts, memoryview(b""), 1

    def readinto(self, buffer: Any) -> int:
        while not self._rest and (part := next(self._parts, None)):
            self.number, self._rest = part[0], memoryview(part[1].encode())
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def _joined(numbered: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    while block := list(islice(numbered, BLOCK)):
        yield block[0][0], "".join(line for _, line in block)


class _Strictness(Exception):
    """The strict parser stopped at something that the lenient one may get past."""


@dataclass
class TripleReader:
    """Reads RDF files. A flaw in what kgalign drops anyway, such as a language tag, costs only a warning."""

    encoding: str
    skip_malformed: bool = False
    skipped: int = 0
    _blanks: dict[tuple[Path, str], str] = field(default_factory=dict)
    _flawed: dict[str, InputError] = field(default_factory=dict)  # in the present file, for each subject

    def read(self, path: Path, unread: Callable[[pd.DataFrame], pd.Series] | None = None) -> pd.DataFrame:
        """Return the file's triples, with its named graphs as one. Blank nodes are numbered, and belong to their file.

        `unread` says, given the triples, which subjects will be dropped. Their malformed IRIs are no error.
        """
        syntax, blanks, self._flawed = SYNTAXES[suffix_of(path)], dict(self._blanks), {}
        if syntax in BY_LINE:
            triples = self._table(path, self._by_line(path, syntax))
        elif syntax == RdfFormat.JSON_LD:
            # The strict parser would drop a triple with a flaw, and say nothing.
            triples = self._table(path, self._lenient(path, syntax, iter([(0, offline_document(path, self.encoding))])))
        else:
            try:
                triples = self._table(path, self._strict(path, syntax))
            except _Strictness as stop:
                self._blanks, skipped = blanks, self.skipped
                triples = self._table(path, self._lenient(path, syntax, self._text(path, syntax)))
                if not self._flawed and self.skipped == skipped:
                    _warn_of(stop.args[0])
        dropped = set(unread(triples)) if unread and self._flawed else set()
        for subject, error in self._flawed.items():
            if subject not in dropped:
                raise error
        return triples

    def _table(self, path: Path, quads: Iterator[Quad]) -> pd.DataFrame:
        # A statement about a statement says nothing of an entity.
        rows = (self._row(path, quad) for quad in quads if isinstance(quad.object, NamedNode | BlankNode | Literal))
        blocks = iter(lambda: list(islice(rows, 10 * BLOCK)), [])
        tables = [pd.DataFrame(block, columns=COLUMNS, dtype="str") for block in blocks]
        return pd.concat([pd.DataFrame(columns=COLUMNS, dtype="str"), *tables], ignore_index=True)

    def _row(self, path: Path, quad: Quad) -> tuple[str, str, str, str | None, str | None]:
        subject, predicate, end = self._id(path, quad.subject), quad.predicate.value, quad.object
        if isinstance(end, Literal):
            language = end.language or ""
            return subject, predicate, end.value, language, "" if language else end.datatype.value.removeprefix(XSD)
        return subject, predicate, self._id(path, end), None, None

    def _id(self, path: Path, node: Any) -> str:
        if isinstance(node, BlankNode):
            return self._blanks.setdefault((path, node.value), f"{BLANK}{len(self._blanks) + 1}")
        return str(node.value)

    def _by_line(self, path: Path, syntax: RdfFormat) -> Iterator[Quad]:
        """After an error the parser may swallow good lines, so a block with one is parsed again line by line."""
        numbered, warned = lines(path, self.encoding, nul=True), False
        while block := list(islice(numbered, BLOCK)):
            try:
                yield from list(parse("".join(line for _, line in block), syntax))
            except SyntaxError:
                for number, line in block:
                    try:
                        yield from list(parse(line, syntax))
                    except SyntaxError as error:
                        quads = self._flawed_line(path, number, line, syntax)
                        if quads and not warned:
                            _warn_of(_malformed(path, number, error, False))
                            warned = True
                        yield from quads

    def _flawed_line(self, path: Path, number: int, line: str, syntax: RdfFormat) -> list[Quad]:
        try:
            quads = list(parse(_BROKEN_TAG.sub('"', line), syntax, lenient=True))
        except SyntaxError as error:
            self._skip(path, number, error)
            return []
        return [quad for quad in quads if self._has_sound_iris(path, number, quad)]

    def _strict(self, path: Path, syntax: RdfFormat) -> Iterator[Quad]:
        if syntax == RdfFormat.RDF_XML:
            stream = _Stream(plain_xml(path))
        else:
            # The parser counts these lines itself, and would scan a long literal anew with each of them.
            stream = _Stream(_joined(lines(path, self.encoding, nul=True)))
        try:
            yield from _parsed(path, stream, syntax, lenient=False)
        except SyntaxError as error:
            raise _Strictness(_malformed(path, error.lineno or stream.number, error, False)) from None

    def _text(self, path: Path, syntax: RdfFormat) -> Iterator[tuple[int, str]]:
        if syntax == RdfFormat.RDF_XML:
            return plain_xml(path)
        return ((number, _BROKEN_TAG.sub('"', line)) for number, line in lines(path, self.encoding, nul=True))

    def _lenient(self, path: Path, syntax: RdfFormat, text: Iterator[tuple[int, str]]) -> Iterator[Quad]:
        """These syntaxes cannot be taken up again after an error, so only a malformed IRI can be skipped."""
        stream = _Stream(text)
        try:
            for quad in _parsed(path, stream, syntax, lenient=True):
                if self._has_sound_iris(path, stream.number, quad):
                    yield quad
        except SyntaxError as error:
            number = stream.number and (error.lineno or stream.number)
            raise _malformed(path, number, error, False) from None

    def _has_sound_iris(self, path: Path, number: int, quad: Quad) -> bool:
        try:
            for node in quad.triple:
                if isinstance(node, NamedNode):
                    NamedNode(node.value)
        except ValueError as error:
            cause = ValueError(f"the IRI <{str(node.value)[:100]}> is malformed: {error}")
            if self.skip_malformed:
                self._skip(path, number, cause)
            else:
                self._flawed.setdefault(self._id(path, quad.subject), _malformed(path, number, cause, True))
            return False
        return True

    def _skip(self, path: Path, number: int, error: Exception) -> None:
        if not self.skip_malformed:
            raise _malformed(path, number, error, True) from None
        if (skipped := self.skipped) < 3:
            log.warning("Skipping %s", _malformed(path, number, error, False))
        self.skipped = skipped + 1


def _parsed(path: Path, stream: _Stream, syntax: RdfFormat, lenient: bool) -> Iterator[Quad]:
    try:
        yield from parse(cast(IO[bytes], stream), syntax, base_iri=path.resolve().as_uri(), lenient=lenient)
    except MemoryError as error:
        raise InputError(path, stream.number, f"a term is too long ({error})") from None


def _warn_of(flaw: InputError) -> None:
    log.warning("%s. That is in a language tag, a datatype or the like, and the file is read whole", flaw)


def _malformed(path: Path, number: int, error: Exception, can_skip: bool) -> InputError:
    cause = re.sub(r"^Parser error .*?: ", "", str(error.args[0]))[:300]
    advice = "; if the file is UTF-16, give --encoding" if "\\0" in cause or "\0" in cause else ""
    return InputError(path, number, cause + (advice or "; --skip-malformed skips and counts such lines" * can_skip))
