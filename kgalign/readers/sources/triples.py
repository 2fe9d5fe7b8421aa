"""An RDF file as a table of triples. The parser streams, and never opens anything else."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

import pandas as pd
from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, parse

from kgalign.core.errors import InputError
from kgalign.core.progress import log
from kgalign.core.vocabulary import BLANK
from kgalign.readers.lines import lines, suffix_of
from kgalign.readers.sources.xml import plain_xml

SYNTAXES = {".nt": RdfFormat.N_TRIPLES, ".nq": RdfFormat.N_QUADS, ".ttl": RdfFormat.TURTLE, ".trig": RdfFormat.TRIG}
SYNTAXES |= {".n3": RdfFormat.TURTLE} | dict.fromkeys([".rdf", ".owl", ".rdfs", ".xml"], RdfFormat.RDF_XML)
BY_LINE = (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
COLUMNS = ["subject", "predicate", "object", "language"]  # the language is missing unless the object is a literal
BLOCK = 2000  # lines that are parsed at once, and triples that are kept as Python's strings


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


@dataclass
class TripleReader:
    encoding: str
    skip_malformed: bool = False
    skipped: int = 0
    _blanks: dict[tuple[Path, str], str] = field(default_factory=dict)

    def read(self, path: Path) -> pd.DataFrame:
        """Named graphs are read as one. Blank nodes are numbered, and no two files share one."""
        syntax = SYNTAXES[suffix_of(path)]
        quads = self._by_line(path, syntax) if syntax in BY_LINE else self._whole(path, syntax)
        # A statement about a statement says nothing of an entity.
        rows = (self._row(path, quad) for quad in quads if isinstance(quad.object, NamedNode | BlankNode | Literal))
        blocks = iter(lambda: list(islice(rows, 10 * BLOCK)), [])
        tables = [pd.DataFrame(block, columns=COLUMNS, dtype="str") for block in blocks]
        return pd.concat([pd.DataFrame(columns=COLUMNS, dtype="str"), *tables], ignore_index=True)

    def _row(self, path: Path, quad: Quad) -> tuple[str, str, str, str | None]:
        subject, predicate, end = self._id(path, quad.subject), quad.predicate.value, quad.object
        if isinstance(end, Literal):
            return subject, predicate, end.value, end.language or ""
        return subject, predicate, self._id(path, end), None

    def _id(self, path: Path, node: Any) -> str:
        if isinstance(node, BlankNode):
            return self._blanks.setdefault((path, node.value), f"{BLANK}{len(self._blanks) + 1}")
        return str(node.value)

    def _by_line(self, path: Path, syntax: RdfFormat) -> Iterator[Quad]:
        """After an error the parser may swallow good lines, so a block with one is parsed again line by line."""
        numbered = lines(path, self.encoding, nul=True)
        while block := list(islice(numbered, BLOCK)):
            try:
                yield from list(parse("".join(line for _, line in block), syntax))
            except SyntaxError:
                for number, line in block:
                    try:
                        yield from list(parse(line, syntax))
                    except SyntaxError as error:
                        self._skip(path, number, error)

    def _whole(self, path: Path, syntax: RdfFormat) -> Iterator[Quad]:
        """These syntaxes cannot be taken up again after an error, so only a malformed IRI can be skipped."""
        if syntax == RdfFormat.RDF_XML:
            stream = _Stream(plain_xml(path))
        else:
            # The parser counts these lines itself, and would scan a long literal anew with each of them.
            numbered = lines(path, self.encoding, nul=True)
            stream = _Stream(numbered if self.skip_malformed else _joined(numbered))
        try:
            for quad in parse(
                cast(IO[bytes], stream), syntax, base_iri=path.resolve().as_uri(), lenient=self.skip_malformed
            ):
                try:
                    for node in quad.triple if self.skip_malformed else ():
                        if isinstance(node, NamedNode):
                            NamedNode(node.value)
                    yield quad
                except ValueError as error:
                    self._skip(path, stream.number, error)
        except SyntaxError as error:
            raise _malformed(path, error.lineno or stream.number, error, "IRI" in error.msg) from None
        except MemoryError as error:
            raise InputError(path, stream.number, f"a term is too long ({error})") from None

    def _skip(self, path: Path, number: int, error: Exception) -> None:
        if not self.skip_malformed:
            raise _malformed(path, number, error, True) from None
        if (skipped := self.skipped) < 3:
            log.warning("Skipping %s", _malformed(path, number, error, False))
        self.skipped = skipped + 1


def _malformed(path: Path, number: int, error: Exception, can_skip: bool) -> InputError:
    cause = re.sub(r"^Parser error .*?: ", "", str(error.args[0]))[:300]
    advice = "; if the file is UTF-16, give --encoding" if "\\0" in cause or "\0" in cause else ""
    return InputError(path, number, cause + (advice or "; --skip-malformed skips and counts such lines" * can_skip))
