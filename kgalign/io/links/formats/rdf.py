"""Links as RDF: read from any syntax, and written as Turtle.

Only what a person vouches for is written as owl:sameAs, since a reasoner merges whatever has that. A prediction is a
skos:exactMatch, with an OWL axiom that marks it as kgalign's and holds its confidence, in SSSOM's terms.
"""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, serialize

from kgalign.data.vocabulary import OWL, SKOS, TYPE, XSD
from kgalign.io.links.formats import sssom
from kgalign.io.links.formats.iris import link_iris
from kgalign.io.links.formats.mappings import (
    DIFFERENT,
    ENDS,
    EQUIVALENCES,
    EXACT_MATCH,
    SAME,
    TOOL,
    LinksFile,
    certain_predicates,
)
from kgalign.io.links.formats.sssom import SSSOM
from kgalign.io.links.verdicts.wording import NO
from kgalign.io.sources.rdf.meaning import pairs_related_by
from kgalign.io.sources.rdf.triples import SYNTAXES
from kgalign.io.sources.statements import unnumbered
from kgalign.io.streams.compression import suffix_of
from kgalign.reviews.link_table import PREDICTED
from kgalign.store.files import atomically

PREFIXES = {"owl": OWL, "skos": SKOS, "sssom": SSSOM, "xsd": XSD}
AXIOM = {"subject": f"{OWL}annotatedSource", "predicate": f"{OWL}annotatedProperty", "object": f"{OWL}annotatedTarget"}


def read_rdf_links(file: LinksFile) -> pd.DataFrame | None:
    """Return the pairs that are said to be the same or different, or None if the file is not RDF."""
    if suffix_of(file.path) not in SYNTAXES:
        return None
    triples = file.rdf.read(file.path)
    equivalent = pairs_related_by(triples, *EQUIVALENCES)
    links = pd.concat([pairs_related_by(triples, *SAME), equivalent[file.joins_entities(equivalent)]])
    links = links.merge(_annotations(triples), how="left", on=list(ENDS))
    if _is_unmarked_export(file, triples):
        matches = pd.MultiIndex.from_frame(pairs_related_by(triples, EXACT_MATCH))
        links["status"] = links["status"].mask(pd.MultiIndex.from_frame(links[list(ENDS)]).isin(matches), PREDICTED)
    denied = pairs_related_by(triples, DIFFERENT).assign(status=NO)
    return unnumbered(pd.concat([links, denied]).fillna(""))


def _is_unmarked_export(file: LinksFile, triples: pd.DataFrame) -> bool:
    """Say whether a file that names no maker has the exact form of kgalign's, whose skos:exactMatch are predictions."""
    written = [*SAME, TYPE, *AXIOM.values(), f"{SSSOM}confidence"]
    if suffix_of(file.path) != ".ttl" or not triples["predicate"].isin(written).all():
        return False
    declarations = {f"@prefix {prefix}: <{namespace}> ." for prefix, namespace in PREFIXES.items()}
    return set(file.lines[: len(declarations)]) == declarations


def _annotations(triples: pd.DataFrame) -> pd.DataFrame:
    """Return the confidence and the status that OWL axioms give links."""
    predicates = AXIOM | {name: SSSOM + name for name in sssom.OPTIONAL_COLUMNS}
    columns = {
        name: triples[triples["predicate"] == iri].groupby("subject")["object"].first()
        for name, iri in predicates.items()
    }
    axioms = pd.DataFrame(columns, dtype="str").fillna("").reset_index(drop=True)
    return sssom.as_mappings(axioms)[axioms["predicate"].isin([*SAME, *EQUIVALENCES])]


def save_turtle(links: pd.DataFrame, path: Path, dataset: str, kind: str) -> None:
    """Write links of the `kind` "entity" or "relation"."""
    with atomically(path) as draft:
        serialize(_triples(links, dataset, kind), draft, RdfFormat.TURTLE, prefixes=PREFIXES)


def _triples(links: pd.DataFrame, dataset: str, kind: str) -> Iterator[Triple]:
    predicates = (OWL + certain_predicates(links, kind)).mask(links["status"] == PREDICTED, EXACT_MATCH)
    subjects, objects = link_iris(links, dataset)
    rows = zip(subjects, predicates, objects, links["status"], links["confidence"], strict=True)
    for number, (start, predicate, end, status, confidence) in enumerate(rows):
        link = Triple(NamedNode(start), NamedNode(predicate), NamedNode(end))
        if start != end:
            yield link
        if status == PREDICTED:
            yield from _axiom(BlankNode(f"link{number}"), link, confidence)


def _axiom(node: BlankNode, link: Triple, confidence: float) -> Iterator[Triple]:
    yield Triple(node, NamedNode(TYPE), NamedNode(f"{OWL}Axiom"))
    yield Triple(node, NamedNode(AXIOM["subject"]), link.subject)
    yield Triple(node, NamedNode(AXIOM["predicate"]), link.predicate)
    yield Triple(node, NamedNode(AXIOM["object"]), link.object)
    yield Triple(node, NamedNode(f"{SSSOM}mapping_tool"), Literal(TOOL))
    justification = NamedNode(sssom.SEMAPV + sssom.JUSTIFICATIONS[PREDICTED])
    yield Triple(node, NamedNode(f"{SSSOM}mapping_justification"), justification)
    if pd.notna(confidence):
        yield Triple(node, NamedNode(f"{SSSOM}confidence"), Literal(float(confidence)))
