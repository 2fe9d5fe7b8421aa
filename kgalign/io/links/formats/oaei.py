"""Links in the OAEI's alignment format."""

from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

import pandas as pd

from kgalign.data.vocabulary import RDF, is_iri
from kgalign.store.files import atomically

HEAD = f"""<?xml version="1.0" encoding="utf-8"?>
<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#" xmlns:rdf="{RDF}">
<Alignment>
<xml>yes</xml>
<level>0</level>
<type>??</type>
<method xmlns="http://exmo.inrialpes.fr/align/ext/1.0/">kgalign</method>
"""
CELL = """<map><Cell>
  <entity1 rdf:resource={}/>
  <entity2 rdf:resource={}/>
  <relation>=</relation>
  <measure rdf:datatype="http://www.w3.org/2001/XMLSchema#float">{:.6f}</measure>
</Cell></map>
"""


def save_alignment(links: pd.DataFrame, path: Path) -> None:
    """Write the links. An id that is no IRI becomes a relative one, and no prediction gets the measure 1."""
    measures = links["score"].clip(upper=0.9999).fillna(1)
    with atomically(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.write(HEAD)
        file.writelines(map(CELL.format, _references(links["id"]), _references(links["other_id"]), measures))
        file.write("</Alignment>\n</rdf:RDF>\n")


def _references(ids: pd.Series) -> list[str]:
    whole = (is_iri(ids) | ids.str.startswith("file:/")) & ~ids.str.contains(r'[\x00-\x20<>"{}|\\^`]')
    return [quoteattr(text if kept else quote(text, safe="")) for text, kept in zip(ids, whole, strict=True)]
