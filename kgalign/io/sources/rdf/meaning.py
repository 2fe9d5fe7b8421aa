"""What RDF triples say about entities. Classes and properties describe those, and are none themselves."""

from pathlib import Path

import pandas as pd

from kgalign.data.progress import log
from kgalign.data.results import Reading
from kgalign.data.vocabulary import NAMES, OWL, RDF, RDFS, TYPE, is_blank
from kgalign.io.ids import among
from kgalign.io.parts import FACT_COLUMNS, VALUE_COLUMNS
from kgalign.io.sources.statements import Statements, text_table
from kgalign.text.value_types import BOOLEAN, DATE, DATETIME, FLOAT, INTEGER, TEXT, common_type

SAME_AS = f"{OWL}sameAs"
SAME_RELATION = f"{OWL}equivalentProperty"
NIL = f"{RDF}nil"
CLASSES_OF_EVERYTHING = (f"{OWL}Thing", f"{OWL}NamedIndividual", f"{RDFS}Resource")
CLASSES_OF_CLASSES = (f"{OWL}Class", f"{RDFS}Class")
# A term is a class, a property or an ontology. Its type is one of these, or one of OWL's own classes.
CLASSES_OF_TERMS = (f"{RDFS}Class", f"{RDFS}Datatype", f"{RDF}Property")
PREDICATES_BETWEEN_TERMS = (
    *(RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")),
    *(OWL + name for name in ("equivalentProperty", "equivalentClass", "inverseOf", "disjointWith", "imports")),
)
DATATYPES = {
    **dict.fromkeys(["", "string", "anyURI"], TEXT),
    **dict.fromkeys(["integer", "int", "long"], INTEGER),
    **dict.fromkeys(["decimal", "float", "double"], FLOAT),
    "boolean": BOOLEAN,
    "date": DATE,
    "dateTime": DATETIME,
}


def rdf_statements(path: Path, triples: pd.DataFrame) -> Statements:
    """Sort triples into facts, values and names.

    owl:sameAs between two of the entities is a fact. To anything else it is a value, which may prove to be a link.
    """
    types = _stated_types(triples)
    triples = triples.drop(columns="datatype").drop_duplicates()
    terms = _terms(triples)
    if among(triples["subject"], terms).all():
        log.warning("%s describes only classes and properties, so these are its entities", path)
        classes = triples["object"][triples["predicate"] == TYPE]
        terms = classes[~among(classes, triples["subject"])]
    describes_a_term = among(triples["subject"], terms)
    notes = _note_left_out_classes(path, triples, describes_a_term)
    relation_names = _names(triples[describes_a_term])
    triples = triples[~describes_a_term]

    subjects = triples["subject"]
    objects = triples["object"]
    is_literal = _is_literal(triples)
    is_same_as = triples["predicate"] == SAME_AS
    is_loop = subjects == objects
    is_fact = ~is_literal & ~is_same_as & ~among(objects, terms) & (objects != NIL)
    ids = pd.concat([subjects[~is_same_as], objects[is_fact]]).drop_duplicates()
    describes_an_entity = among(subjects, ids)
    is_fact |= is_same_as & ~is_literal & ~is_loop & describes_an_entity & among(objects, ids)
    says_nothing = ~is_literal & (is_blank(objects) | objects.isin([*CLASSES_OF_EVERYTHING, NIL]))
    is_value = describes_an_entity & ~is_fact & ~_is_name(triples) & ~is_loop & ~says_nothing
    return Statements(
        path,
        entities=text_table(["id"], ids.array),
        facts=_under_headings(triples[is_fact], FACT_COLUMNS),
        values=_under_headings(triples[is_value], VALUE_COLUMNS),
        names=_names(triples),
        relation_names=relation_names,
        types=types,
        readings=[Reading(path.name, "RDF", notes)],
    )


def unread_subjects(triples: pd.DataFrame) -> pd.Series:
    """Return the classes, properties and ontologies, unless they are all that the triples describe."""
    terms = _terms(triples)
    return terms[:0] if among(triples["subject"], terms).all() else terms


def pairs_related_by(triples: pd.DataFrame, *predicates: str) -> pd.DataFrame:
    """Return the `subject` and `object` of the triples in which one of these predicates joins two IRIs."""
    found = triples.loc[triples["predicate"].isin(predicates) & ~_is_literal(triples), ["subject", "object"]]
    return found[~is_blank(found["subject"]) & ~is_blank(found["object"])]


def _is_literal(triples: pd.DataFrame) -> pd.Series:
    return triples["language"].notna()


def _is_name(triples: pd.DataFrame) -> pd.Series:
    return _is_literal(triples) & triples["predicate"].isin(NAMES)


def _note_left_out_classes(path: Path, triples: pd.DataFrame, describes_a_term: pd.Series) -> tuple[str, ...]:
    """Return a note on the classes that are described and are no entities, and warn if they outnumber the rest."""
    subjects = triples["subject"]
    is_subclass = triples["predicate"] == f"{RDFS}subClassOf"
    is_declared_class = (triples["predicate"] == TYPE) & triples["object"].isin(CLASSES_OF_CLASSES)
    has_iri = ~is_blank(subjects)
    classes = subjects[has_iri & describes_a_term & (is_subclass | is_declared_class)].nunique()
    instances = subjects[has_iri & ~describes_a_term].nunique()
    if classes > instances:
        message = "%s: its %s classes are left out, as only instances are aligned, and it describes %s"
        log.warning(message, path, f"{classes:,}", f"{instances:,}")
    return (f"classes left out: {classes:,}",) if classes else ()


def _stated_types(triples: pd.DataFrame) -> dict[tuple[str, str], str]:
    """Return each predicate's type of value. One with a datatype that says too little, such as gYear, has none."""
    found = triples[["predicate", "datatype"]].drop_duplicates()
    by_predicate = found["datatype"].fillna("").map(DATATYPES).groupby(found["predicate"])
    return {("entity", str(predicate)): common_type(types) for predicate, types in by_predicate if types.notna().all()}


def _terms(triples: pd.DataFrame) -> pd.Series:
    """Return the classes, properties and ontologies, and the blank nodes that they lead to."""
    edges = triples[~_is_literal(triples)]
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


def _names(triples: pd.DataFrame) -> pd.DataFrame:
    """Return the names in order of preference: by property, then commonest language, then alphabetically."""
    names = triples[_is_name(triples)]
    ranked = names.assign(
        preference=names["predicate"].map({name: place for place, name in enumerate(NAMES)}),
        rarity=-names.groupby("language")["language"].transform("size"),
    )
    return _under_headings(ranked.sort_values(["preference", "rarity", "language", "object"]), VALUE_COLUMNS)


def _under_headings(triples: pd.DataFrame, headings: tuple[str, ...]) -> pd.DataFrame:
    return text_table(headings, triples["subject"].array, triples["predicate"].array, triples["object"].array)
