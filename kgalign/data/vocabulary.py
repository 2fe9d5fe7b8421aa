"""The ids and attributes that mean something to kgalign, whichever kind of source they come from."""

from urllib.parse import unquote

import pandas as pd

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
XSD = "http://www.w3.org/2001/XMLSchema#"

MINTED = "urn:kgalign:"  # with dataset, graph and id, the IRI that an export gives an id that is none
TYPE = f"{RDF}type"  # the attribute that holds an entity's classes or labels
OTHER_NAME = f"{SKOS}altLabel"
# An entity's name comes from the first of these that it has. Its other names stay attributes.
NAMES = {
    f"{SKOS}prefLabel": "skos:prefLabel",
    f"{RDFS}label": "rdfs:label",
    "http://schema.org/name": "schema:name",
    "https://schema.org/name": "schema:name",
    "http://xmlns.com/foaf/0.1/name": "foaf:name",
    OTHER_NAME: "skos:altLabel",
}
BLANK = "_:"  # begins the id of a blank node, which is evidence for its neighbours and is never linked


def is_blank(ids: pd.Series) -> pd.Series:
    return ids.str.startswith(BLANK)


def is_iri(ids: pd.Series) -> pd.Series:
    """Whether an id means the same wherever it stands. One that was relative to its file does not."""
    return ids.str.match(r"(?i)(?!file:)([a-z][a-z0-9+.-]*://|(urn|mailto|tel|tag|doi|info|geo):)")


def unminted(iris: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The graph that each IRI was minted for, or "", and the rest of it, still percent-encoded."""
    start = rf"^{MINTED}[^:]*:([^:]*):"
    graphs = iris.str.replace(f"{start}.*", r"\1", regex=True).where(iris.str.match(start), "")
    return graphs.map(unquote).astype("str"), iris.str.replace(start, "", regex=True)


def captions(table: pd.DataFrame) -> pd.Series:
    """Each entity's or relation's name, or else its id."""
    return table["name"].where(table["name"] != "", table["id"]).astype("str")


def ending(iris: pd.Series) -> pd.Series:
    """The last part of each IRI. Other text stays whole. In DBpedia's IRIs it may hold a slash, as AC/DC does."""
    start = r"^(https?://[^/]*dbpedia\.org/(resource|property|ontology)/|[A-Za-z][\w+.-]*://.*[/#]|urn:.*:)"
    return iris.str.replace(r"^(\w+://.*[^/])/+$", r"\1", regex=True).str.replace(start, "", regex=True)
