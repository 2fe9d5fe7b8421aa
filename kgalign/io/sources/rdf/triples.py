"""An RDF file as a table of triples. The parser streams, and never opens anything else."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat

from kgalign.data.vocabulary import BLANK, XSD
from kgalign.io.sources.rdf.parser import Parser, StrictParsingError, warn_of_flaw
from kgalign.io.streams.compression import suffix_of

SYNTAXES = {
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".ttl": RdfFormat.TURTLE,
    ".n3": RdfFormat.TURTLE,
    ".trig": RdfFormat.TRIG,
    ".rdf": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
    ".rdfs": RdfFormat.RDF_XML,
    ".xml": RdfFormat.RDF_XML,
    ".jsonld": RdfFormat.JSON_LD,
}
COLUMNS = ["subject", "predicate", "object", "language", "datatype"]  # Only a literal has the last two.
TRIPLES_PER_BLOCK = (
    20_000  # No more than this many are held as Python's strings, which take far more room than Arrow's.
)


@dataclass
class TripleReader:
    """Reads RDF files. A flaw in what kgalign drops anyway, such as a language tag, costs only a warning."""

    encoding: str
    skip_malformed: bool = False
    skipped: int = 0
    """How many malformed lines were skipped, in all files."""
    _blank_ids: dict[tuple[Path, str], str] = field(default_factory=dict)

    def read(self, path: Path, unread: Callable[[pd.DataFrame], pd.Series] | None = None) -> pd.DataFrame:
        """Return the file's triples, with its named graphs as one. Blank nodes are numbered, and belong to their file.

        `unread` says, given the triples, which subjects will be dropped. Their malformed IRIs are no error.
        """
        parser = Parser(path, SYNTAXES[suffix_of(path)], self.encoding, self.skip_malformed, self.skipped)
        earlier_blank_ids = dict(self._blank_ids)
        try:
            triples = self._table(path, parser.quads())
        except StrictParsingError as stop:
            self._blank_ids = earlier_blank_ids
            triples = self._table(path, parser.lenient_quads())
            if not parser.malformed_iris and parser.skipped == self.skipped:
                warn_of_flaw(stop.flaw)
        self.skipped = parser.skipped
        dropped = set(unread(triples)) if unread and parser.malformed_iris else set()
        for subject, error in parser.malformed_iris.items():
            if self._id(path, subject) not in dropped:
                raise error
        return triples

    def _table(self, path: Path, quads: Iterator[Quad]) -> pd.DataFrame:
        # A statement about a statement says nothing of an entity.
        rows = (self._row(path, quad) for quad in quads if isinstance(quad.object, NamedNode | BlankNode | Literal))
        tables = [pd.DataFrame(columns=COLUMNS, dtype="str")]
        while block := list(islice(rows, TRIPLES_PER_BLOCK)):
            tables.append(pd.DataFrame(block, columns=COLUMNS, dtype="str"))
        return pd.concat(tables, ignore_index=True)

    def _row(self, path: Path, quad: Quad) -> tuple[str, str, str, str | None, str | None]:
        subject = self._id(path, quad.subject)
        predicate = quad.predicate.value
        end = quad.object
        if not isinstance(end, Literal):
            return subject, predicate, self._id(path, end), None, None
        language = end.language or ""
        datatype = "" if language else end.datatype.value.removeprefix(XSD)
        return subject, predicate, end.value, language, datatype

    def _id(self, path: Path, node: Any) -> str:
        if isinstance(node, BlankNode):
            return self._blank_ids.setdefault((path, node.value), f"{BLANK}{len(self._blank_ids) + 1}")
        return str(node.value)
