"""A graph's terms, which are its classes, properties and ontologies, and which of them are entities."""

from dataclasses import dataclass

import pandas as pd

from kgalign.data.vocabulary import (
    CLASS_TYPES,
    CONCEPT,
    OBO_IN_OWL,
    OWL,
    PROPERTY_TYPES,
    RDF,
    RDFS,
    SKOS,
    SUBCLASS_OF,
    TYPE,
    XSD,
    is_blank,
)
from kgalign.io.ids import among
from kgalign.io.sources.rdf.expressions import EQUIVALENT_CLASS, implied_facts
from kgalign.io.sources.rdf.selection import edges_with, is_literal, subjects_of_type, without_nodes
from kgalign.io.sources.statements import text_table

MIN_DESCRIBED_CLASSES = 5  # Fewer classes than this, beside more instances, are only those instances' types.
BUILT_IN_NAMESPACES = (OWL, RDF, RDFS, XSD, SKOS, OBO_IN_OWL)
CLASSES_OF_EVERYTHING = (f"{OWL}Thing", f"{OWL}NamedIndividual", f"{RDFS}Resource")
# A term's type is one of these, or one of OWL's own classes.
CLASSES_OF_TERMS = (f"{RDFS}Class", f"{RDFS}Datatype", f"{RDF}Property")
PREDICATES_BETWEEN_TERMS = (
    *(RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")),
    *(OWL + name for name in ("equivalentProperty", "equivalentClass", "inverseOf", "disjointWith", "imports")),
)
# Two classes that exclude each other are mostly siblings, and there is such a triple for every two of those.
UNREAD_PREDICATES = (f"{OWL}disjointWith", f"{OWL}complementOf", f"{OWL}propertyDisjointWith")


@dataclass(frozen=True)
class Ontology:
    """A graph's triples, sorted by whether they describe an entity."""

    triples: pd.DataFrame
    """What is said about instances, and about the terms that are entities."""
    entities: pd.Series
    """The classes and properties that are entities."""
    other_terms: pd.Series
    """The terms that are no entities, and the blank nodes that terms lead to."""
    notes: tuple[str, ...]
    """The counts of what was read and what was left out."""


def read_ontology(triples: pd.DataFrame, has_terms: bool | None = None) -> Ontology:
    """Make entities of the classes and properties, unless the graph only declares a few types for its instances.

    `has_terms` settles that for triples that are only a part of their graph.
    """
    deprecated = _deprecated(triples)
    terms = pd.concat([_terms(triples), deprecated])
    of_instances = without_nodes(triples[~among(triples["subject"], terms)], deprecated)
    of_terms = triples[among(triples["subject"], terms)]
    implied = implied_facts(of_terms)
    of_terms = without_nodes(pd.concat([of_terms, implied], ignore_index=True), deprecated)
    of_terms = of_terms[~is_blank(of_terms["subject"]) & ~_is_built_in(of_terms["subject"])]
    instances = of_instances["subject"][~is_blank(of_instances["subject"])].drop_duplicates()
    classes = _classes(of_terms, implied["object"][~among(implied["object"], pd.concat([instances, deprecated]))])
    properties = subjects_of_type(of_terms, *PROPERTY_TYPES).drop_duplicates()
    properties = properties[~among(properties, classes)]

    notes = [f"deprecated, left out: {len(deprecated):,}"] if len(deprecated) else []
    said = _plain_statements(of_terms)
    described = among(classes, said["subject"][said["predicate"] != TYPE]).sum()
    if has_terms is None:
        has_terms = len(classes) >= len(instances) or described >= MIN_DESCRIBED_CLASSES
    if not has_terms:
        notes += [f"classes read only as types: {len(classes):,}"] if len(classes) else []
        return Ontology(of_instances, classes[:0], terms, tuple(notes))

    counts = {"classes": len(classes), "properties": len(properties), "instances": len(instances)}
    notes = [f"{kind}: {count:,}" for kind, count in counts.items() if count] + notes
    entities = pd.concat([classes, properties])
    class_types = text_table(["subject", "predicate", "object"], classes, TYPE, CLASS_TYPES[0])
    kept = pd.concat([of_instances, class_types, said[among(said["subject"], entities)]], ignore_index=True)
    return Ontology(kept.drop_duplicates(), entities, terms[~among(terms, entities)], tuple(notes))


def _is_built_in(iris: pd.Series) -> pd.Series:
    return iris.str.startswith(BUILT_IN_NAMESPACES)


def _classes(of_terms: pd.DataFrame, in_expressions: pd.Series) -> pd.Series:
    """Return the classes that are declared, or that have a place in the hierarchy or in an expression."""
    hierarchy = edges_with(of_terms, SUBCLASS_OF)
    found = [
        subjects_of_type(of_terms, *CLASS_TYPES),
        edges_with(of_terms, EQUIVALENT_CLASS)["subject"],
        hierarchy["subject"],
        hierarchy["object"],
        in_expressions,
    ]
    classes = pd.concat(found, ignore_index=True).drop_duplicates()
    is_datatype = among(classes, subjects_of_type(of_terms, f"{RDFS}Datatype"))
    return classes[~is_blank(classes) & ~_is_built_in(classes) & ~is_datatype]


def _plain_statements(of_terms: pd.DataFrame) -> pd.DataFrame:
    """Return the triples about terms, less those that lead to an expression or to OWL's own vocabulary."""
    objects = of_terms["object"]
    is_plain = is_literal(of_terms) | ~(is_blank(objects) | _is_built_in(objects))
    is_plain |= (of_terms["predicate"] == TYPE) & objects.isin(PROPERTY_TYPES)
    return of_terms[is_plain & ~of_terms["predicate"].isin(UNREAD_PREDICATES)]


def _deprecated(triples: pd.DataFrame) -> pd.Series:
    """Return the retired classes, properties and concepts. Their names would compete with their successors'."""
    flags = triples[triples["predicate"] == f"{OWL}deprecated"]
    flagged = flags["subject"][flags["object"].str.casefold().isin(["true", "1"])]
    hierarchy = edges_with(triples, SUBCLASS_OF)
    declared = subjects_of_type(triples, *CLASS_TYPES, *PROPERTY_TYPES, CONCEPT)
    found = [
        flagged[among(flagged, pd.concat([declared, hierarchy["subject"]]))],
        subjects_of_type(triples, f"{OWL}DeprecatedClass", f"{OWL}DeprecatedProperty"),
        hierarchy["subject"][hierarchy["object"] == f"{OBO_IN_OWL}ObsoleteClass"],
    ]
    return pd.concat(found).drop_duplicates()


def _terms(triples: pd.DataFrame) -> pd.Series:
    """Return the classes, properties and ontologies, and the blank nodes that they lead to."""
    edges = triples[~is_literal(triples)]
    typings = edges[edges["predicate"] == TYPE]
    classes = typings["object"]
    is_term = (classes.str.startswith(OWL) | classes.isin(CLASSES_OF_TERMS)) & ~classes.isin(CLASSES_OF_EVERYTHING)
    between_terms = edges[edges["predicate"].isin(PREDICATES_BETWEEN_TERMS)]
    found = [
        triples["predicate"],
        classes,
        typings["subject"][is_term],
        between_terms["subject"],
        between_terms["object"],
    ]
    terms = pd.concat(found).drop_duplicates()
    return pd.concat([terms, _reachable(terms, edges[is_blank(edges["object"])])])


def _reachable(starts: pd.Series, edges: pd.DataFrame) -> pd.Series:
    """Return the nodes that these edges lead to from `starts`, and those starts that have an edge."""
    frontier = starts[among(starts, edges["subject"])].tolist()
    children = edges.groupby("subject")["object"].agg(list).to_dict() if frontier else {}
    seen = set(frontier)
    while frontier:
        new = set(children.get(frontier.pop(), ())) - seen
        seen |= new
        frontier += new
    return pd.Series(sorted(seen), dtype="str")
