"""Links in the OAEI's alignment format."""

from pathlib import Path
from urllib.parse import quote
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

import pandas as pd
from pyoxigraph import RdfFormat

from kgalign.data.vocabulary import RDF, is_iri
from kgalign.io.links.formats.mappings import ENDS, TOOL, LinksFile, prediction_status
from kgalign.io.links.verdicts.wording import numbers_in
from kgalign.io.sources.rdf.triples import SYNTAXES
from kgalign.io.streams.compression import suffix_of
from kgalign.io.streams.xml import feed_lines
from kgalign.store.files import atomically

HEAD = f"""<?xml version="1.0" encoding="utf-8"?>
<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#" xmlns:rdf="{RDF}">
<Alignment>
<xml>yes</xml>
<level>0</level>
<type>??</type>
<method xmlns="http://exmo.inrialpes.fr/align/ext/1.0/">{TOOL}</method>
"""
CELL = """<map><Cell>
  <entity1 rdf:resource={}/>
  <entity2 rdf:resource={}/>
  <relation>=</relation>
  <measure rdf:datatype="http://www.w3.org/2001/XMLSchema#float">{:.6f}</measure>
</Cell></map>
"""
MAX_PREDICTED_MEASURE = 0.9999  # The measure 1 is kept for links that kgalign did not predict.
# An export that names no maker is known by the line of each element up to the first cell, and by the text of these.
UNMARKED_LAYOUT = [(2, "RDF"), (3, "Alignment"), (4, "xml"), (5, "level"), (6, "type"), (7, "map"), (7, "Cell")]
UNMARKED_HEAD = {"xml": "yes", "level": "0", "type": "??"}


def read_alignment(file: LinksFile) -> pd.DataFrame | None:
    """Return the cells that state an equivalence, or None if the file is no alignment."""
    if SYNTAXES.get(suffix_of(file.path)) != RdfFormat.RDF_XML:
        return None
    alignment = _Alignment(file.path)
    table = pd.DataFrame(alignment.cells, alignment.cell_lines, ["entity1", "entity2", "relation", "measure"], "str")
    if table["entity1"].isna().all():
        return None
    table = table[table["relation"].fillna("=") == "="].fillna("")
    has_unmarked_head = alignment.layout == UNMARKED_LAYOUT and alignment.head == UNMARKED_HEAD
    has_six_decimals = table["measure"].str.fullmatch(r"-?\d+\.\d{6}").all()
    is_by_kgalign = alignment.head.get("method") == TOOL or (has_unmarked_head and has_six_decimals)
    status = prediction_status((numbers_in(table["measure"]) != 1) & is_by_kgalign)
    return table.drop(columns="relation").set_axis([*ENDS, "confidence"], axis=1).assign(status=status)


class _Alignment:
    """The elements of an alignment, read as plain XML because such files are often not valid as RDF."""

    def __init__(self, path: Path) -> None:
        self.cells: list[dict[str, str]] = []
        self.cell_lines: list[int] = []
        self.head: dict[str, str] = {}
        """The text of each element above the first cell."""
        self.layout: list[tuple[int, str]] = []
        """The line and the name of each element up to the first cell."""
        self._element = ""
        self._parser = expat.ParserCreate(namespace_separator=" ")
        self._parser.StartElementHandler = self._start
        self._parser.CharacterDataHandler = self._characters
        for _ in feed_lines(path, self._parser):
            pass

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._element = name.rpartition(" ")[2]
        line = self._parser.CurrentLineNumber
        if not self.cells:
            self.layout.append((line, self._element))
        if self._element == "Cell":
            self.cells.append({})
            self.cell_lines.append(line)
        for key, value in attributes.items():
            if self.cells and key.endswith("resource"):
                self.cells[-1][self._element] = value

    def _characters(self, text: str) -> None:
        if text.strip():
            owner = self.cells[-1] if self.cells else self.head
            owner.setdefault(self._element, text.strip())


def save_alignment(links: pd.DataFrame, path: Path) -> None:
    """Write the links. An id that is no IRI becomes a relative one, and no prediction gets the measure 1."""
    measures = links["score"].clip(upper=MAX_PREDICTED_MEASURE).fillna(1)
    with atomically(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.write(HEAD)
        file.writelines(map(CELL.format, _references(links["id"]), _references(links["other_id"]), measures))
        file.write("</Alignment>\n</rdf:RDF>\n")


def _references(ids: pd.Series) -> list[str]:
    """Return the ids as quoted values of rdf:resource. Any that is no absolute IRI is percent-encoded."""
    is_absolute = is_iri(ids) | ids.str.startswith("file:/")
    is_kept = is_absolute & ~ids.str.contains(r'[\x00-\x20<>"{}|\\^`]')
    return [quoteattr(text if kept else quote(text, safe="")) for text, kept in zip(ids, is_kept, strict=True)]
