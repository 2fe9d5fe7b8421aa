"""Links as RDF. Only what a person vouches for is owl:sameAs, since a reasoner merges whatever has that."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, serialize

from kgalign.data.vocabulary import OWL, SKOS, TYPE, XSD
from kgalign.io.links.formats.iris import iris
from kgalign.reviews.link_table import PREDICTED
from kgalign.store.files import atomically

SSSOM = "https://w3id.org/sssom/"
PREFIXES = {"owl": OWL, "skos": SKOS, "sssom": SSSOM, "xsd": XSD}
COMPOSITE_MATCHING = "https://w3id.org/semapv/vocab/CompositeMatching"
CERTAIN = {"entity": "sameAs", "relation": "equivalentProperty"}


def save_turtle(links: pd.DataFrame, path: Path, dataset: str, kind: str) -> None:
    with atomically(path) as draft:
        serialize(_triples(links, dataset, kind), draft, RdfFormat.TURTLE, prefixes=PREFIXES)


def _triples(links: pd.DataFrame, dataset: str, kind: str) -> Iterator[Triple]:
    """Yield the links. An axiom marks each prediction as kgalign's and holds its confidence, in SSSOM's terms."""
    ends = (map(NamedNode, iris(dataset, links[f"{side}graph"], links[f"{side}id"])) for side in ("", "other_"))
    same = NamedNode(OWL + CERTAIN[kind])
    match = NamedNode(f"{SKOS}exactMatch")
    rows = zip(zip(*ends, strict=True), links["status"], links["confidence"], strict=True)
    for number, ((a, b), status, confidence) in enumerate(rows):
        if a != b:
            yield Triple(a, match if status == PREDICTED else same, b)
        if status == PREDICTED:
            note = BlankNode(f"link{number}")
            yield Triple(note, NamedNode(TYPE), NamedNode(f"{OWL}Axiom"))
            for part, term in (("Source", a), ("Property", match), ("Target", b)):
                yield Triple(note, NamedNode(f"{OWL}annotated{part}"), term)
            yield Triple(note, NamedNode(f"{SSSOM}mapping_tool"), Literal("kgalign"))
            yield Triple(note, NamedNode(f"{SSSOM}mapping_justification"), NamedNode(COMPOSITE_MATCHING))
            if pd.notna(confidence):
                yield Triple(note, NamedNode(f"{SSSOM}confidence"), Literal(float(confidence)))
