"""The ids and attributes that mean something to kgalign, whichever kind of source they come from."""

from functools import lru_cache
from urllib.parse import unquote

import pandas as pd

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
XSD = "http://www.w3.org/2001/XMLSchema#"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"

MINTED = "urn:kgalign:"  # An export makes an IRI for any other id from this, the dataset, the graph and the id.
TYPE = f"{RDF}type"  # This attribute holds an entity's classes or labels.
OTHER_NAME = f"{SKOS}altLabel"
RELATED_NAME = f"{OBO_IN_OWL}hasRelatedSynonym"  # This is a name in loose use, which may belong to another thing too.
# An entity's name comes from the first of these that it has. Its other names stay attributes.
NAMES = {
    f"{SKOS}prefLabel": "skos:prefLabel",
    f"{RDFS}label": "rdfs:label",
    "http://schema.org/name": "schema:name",
    "https://schema.org/name": "schema:name",
    "http://xmlns.com/foaf/0.1/name": "foaf:name",
    OTHER_NAME: "skos:altLabel",
    f"{OBO_IN_OWL}hasExactSynonym": "oboInOwl:hasExactSynonym",
    f"{OBO}IAO_0000118": "IAO:0000118",  # This is OBO's "alternative label".
    f"{OBO_IN_OWL}hasSynonym": "oboInOwl:hasSynonym",
    f"{SKOS}hiddenLabel": "skos:hiddenLabel",
    RELATED_NAME: "oboInOwl:hasRelatedSynonym",
}
# An entity with one of these types is a term of an ontology, and no instance.
CLASS_TYPES = (f"{OWL}Class", f"{RDFS}Class")
PROPERTY_TYPES = (f"{OWL}ObjectProperty", f"{OWL}DatatypeProperty", f"{RDF}Property")
CONCEPT = f"{SKOS}Concept"  # A thesaurus has this type for classes and for instances alike.
SUBCLASS_OF = f"{RDFS}subClassOf"
BLANK = "_:"  # This begins the id of a blank node, which is evidence for its neighbours and is never linked.


def is_blank(ids: pd.Series) -> pd.Series:
    return ids.str.startswith(BLANK)


def is_iri(ids: pd.Series) -> pd.Series:
    """Say which ids mean the same wherever they stand. An IRI that was relative to its file does not."""
    return ids.str.match(r"(?i)(?!file:)([a-z][a-z0-9+.-]*://|(urn|mailto|tel|tag|doi|info|geo):)")


def unminted(iris: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the graph that each IRI was minted for, or "", and the rest of it, still percent-encoded."""
    start = rf"^{MINTED}[^:]*:([^:]*):"
    graphs = iris.str.replace(f"{start}.*", r"\1", regex=True).where(iris.str.match(start), "")
    return graphs.map(unquote).astype("str"), iris.str.replace(start, "", regex=True)


def captions(table: pd.DataFrame) -> pd.Series:
    """Return each entity's or relation's name, or else its id."""
    return table["name"].where(table["name"] != "", table["id"]).astype("str")


def ending(iris: pd.Series) -> pd.Series:
    """Return the last part of each IRI, and other text whole. DBpedia's may hold a slash, as AC/DC does."""
    start = r"^(https?://[^/]*dbpedia\.org/(resource|property|ontology)/|[A-Za-z][\w+.-]*://.*[/#]|urn:.*:)"
    without_last_slash = iris.str.replace(r"^(\w+://.*[^/])/+$", r"\1", regex=True)
    return without_last_slash.str.replace(start, "", regex=True)


@lru_cache(2**12)
def ending_of(iri: str) -> str:
    """Return the `ending` of one text."""
    return str(ending(pd.Series([iri]))[0])
