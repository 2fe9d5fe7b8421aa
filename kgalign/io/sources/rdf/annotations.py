"""Names and definitions that OBO, SKOS-XL or an OWL axiom keeps in a node of their own."""

import pandas as pd

from kgalign.data.vocabulary import NAMES, OBO, OBO_IN_OWL, OWL, RDF, RDFS, SKOS, is_blank
from kgalign.io.ids import among
from kgalign.io.sources.rdf.selection import edges_with, is_literal, subjects_of_type, without_nodes

SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
PLAIN_LABELS = {SKOS_XL + name: SKOS + name for name in ("prefLabel", "altLabel", "hiddenLabel")}
# A broad or a narrow synonym names another class than its own, so it is a value and no name.
OBO_ANNOTATIONS = ("hasBroadSynonym", "hasNarrowSynonym", "hasDefinition", "hasDbXref")
ANNOTATIONS = (
    *NAMES,
    *PLAIN_LABELS,
    *(OBO_IN_OWL + name for name in OBO_ANNOTATIONS),
    *(SKOS + name for name in ("definition", "scopeNote", "note")),
    f"{OBO}IAO_0000115",  # This is OBO's "definition".
)
TEXT_PREDICATES = (f"{SKOS_XL}literalForm", f"{RDFS}label", f"{RDF}value")
TEXT_NODE_TYPES = (
    f"{SKOS_XL}Label",
    *(OBO_IN_OWL + name for name in ("Synonym", "SynonymType", "Definition", "DbXref", "Subset")),
)


def with_plain_annotations(triples: pd.DataFrame) -> pd.DataFrame:
    """Return the triples with each such text as a literal of what it describes, and without the texts' nodes."""
    if len(stated := _stated_by_axioms(triples)):
        triples = pd.concat([triples, stated], ignore_index=True)
    edges = edges_with(triples, *ANNOTATIONS)
    typed_nodes = subjects_of_type(triples, *TEXT_NODE_TYPES)
    if edges.empty and typed_nodes.empty:
        return triples

    things = _things(triples)
    edges = edges[among(edges["object"], typed_nodes) | ~among(edges["object"], things)]
    texts = triples[triples["predicate"].isin(TEXT_PREDICATES) & is_literal(triples)]
    texts = texts.drop(columns="predicate").rename(columns={"subject": "node"})
    plain = edges[["subject", "predicate"]].assign(node=edges["object"]).merge(texts, on="node")
    nodes = pd.concat([typed_nodes, plain["node"]])
    plain = plain.assign(predicate=plain["predicate"].replace(PLAIN_LABELS))
    return without_nodes(pd.concat([triples, plain[triples.columns]], ignore_index=True), nodes)


def _things(triples: pd.DataFrame) -> pd.Series:
    """Return the IRIs that have a type or a part in a fact. An annotation may cite one, and it stays an entity."""
    edges = triples[~is_literal(triples) & (triples["predicate"] != f"{OWL}annotatedTarget")]
    things = pd.concat([edges["subject"], edges["object"][~edges["predicate"].isin(ANNOTATIONS)]])
    return things[~is_blank(things)]


def _stated_by_axioms(triples: pd.DataFrame) -> pd.DataFrame:
    """Return the annotations that an owl:Axiom comments on, which a file may state nowhere else."""
    sources = edges_with(triples, f"{OWL}annotatedSource")
    properties = edges_with(triples, f"{OWL}annotatedProperty")
    properties = properties[properties["object"].isin(ANNOTATIONS)]
    targets = triples[triples["predicate"] == f"{OWL}annotatedTarget"]
    stated = targets.drop(columns="predicate").rename(columns={"subject": "axiom"})
    stated = stated.merge(pd.DataFrame({"axiom": sources["subject"], "subject": sources["object"]}))
    stated = stated.merge(pd.DataFrame({"axiom": properties["subject"], "predicate": properties["object"]}))
    return stated[triples.columns]
