"""What RDF triples say about entities. Classes and properties describe those, and are none themselves."""

from pathlib import Path

import pandas as pd

from kgalign.data.progress import log
from kgalign.data.results import Reading
from kgalign.data.vocabulary import NAMES, OWL, RDF, RDFS, TYPE, is_blank
from kgalign.io.assemble import FACT_COLUMNS
from kgalign.io.sources.statements import VALUE_COLUMNS, Statements, among, rows
from kgalign.text.value_types import BOOLEAN, DATE, DATETIME, FLOAT, INTEGER, TEXT, common_type

SAME_AS, SAME_RELATION = f"{OWL}sameAs", f"{OWL}equivalentProperty"
ANYTHING = (f"{OWL}Thing", f"{OWL}NamedIndividual", f"{RDFS}Resource")
BETWEEN_TERMS = [RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")]
BETWEEN_TERMS += [SAME_RELATION, *(OWL + name for name in ("equivalentClass", "inverseOf", "disjointWith", "imports"))]
OF_TERMS = (f"{RDFS}Class", f"{RDFS}Datatype", f"{RDF}Property")  # and all of OWL's own classes
CLASSES = (f"{OWL}Class", f"{RDFS}Class")
DATATYPES = {"": TEXT, "string": TEXT, "anyURI": TEXT, "boolean": BOOLEAN, "date": DATE, "dateTime": DATETIME}
DATATYPES |= dict.fromkeys(["integer", "int", "long"], INTEGER) | dict.fromkeys(["decimal", "float", "double"], FLOAT)


def rdf_statements(path: Path, triples: pd.DataFrame) -> Statements:
    """owl:sameAs between two of the entities is a fact, and to anything else a value, which may prove to be a link."""
    types = _stated_types(triples)
    triples = triples.drop(columns="datatype").drop_duplicates()
    terms, literal = _terms(triples), triples["language"].notna()
    if among(triples["subject"], terms).all():
        log.warning("%s describes only classes and properties, so these are its entities", path)
        terms = triples["object"][triples["predicate"] == TYPE]
        terms = terms[~among(terms, triples["subject"])]
    notes = _left_out_classes(path, triples, terms)
    is_name = literal & triples["predicate"].isin(NAMES)
    relation_names = _preferred(triples[is_name & among(triples["subject"], terms)])
    triples = triples[~among(triples["subject"], terms)]
    subject, predicate, end = triples["subject"], triples["predicate"], triples["object"]
    literal, is_name, same = literal[triples.index], is_name[triples.index], (predicate == SAME_AS)
    is_fact = ~literal & ~same & ~among(end, terms) & (end != f"{RDF}nil")
    ids = pd.concat([subject[~same], end[is_fact]]).drop_duplicates()
    is_fact |= same & ~literal & among(subject, ids) & among(end, ids) & (subject != end)
    is_value = ~is_fact & ~is_name & among(subject, ids) & (subject != end)
    is_value &= literal | ~(is_blank(end) | end.isin([*ANYTHING, f"{RDF}nil"]))
    return Statements(
        path,
        rows(["id"], ids.array),
        _columns(triples[is_fact], FACT_COLUMNS),
        _columns(triples[is_value], VALUE_COLUMNS),
        _preferred(triples[is_name]),
        relation_names,
        types=types,
        readings=[Reading(path.name, "RDF", notes)],
    )


def unread_subjects(triples: pd.DataFrame) -> pd.Series:
    """Return the classes, properties and ontologies, unless they are all that the triples describe."""
    terms = _terms(triples)
    return terms[:0] if among(triples["subject"], terms).all() else terms


def _left_out_classes(path: Path, triples: pd.DataFrame, terms: pd.Series) -> tuple[str, ...]:
    """Return a note on the classes that are described and are no entities, and warn if they outnumber the rest."""
    subject = triples["subject"]
    is_class = (triples["predicate"] == f"{RDFS}subClassOf") | (
        (triples["predicate"] == TYPE) & triples["object"].isin(CLASSES)
    )
    is_term = among(subject, terms)
    classes, others = (subject[own & ~is_blank(subject)].nunique() for own in (is_class & is_term, ~is_term))
    if classes > others:
        counts = f"{classes:,}", f"{others:,}"
        log.warning(
            "%s: its %s classes are left out, as only instances are aligned, and it describes %s", path, *counts
        )
    return (f"classes left out: {classes:,}",) if classes else ()


def _stated_types(triples: pd.DataFrame) -> dict[tuple[str, str], str]:
    """Return each predicate's type of value. One with a datatype that says too little, such as gYear, has none."""
    found = triples[["predicate", "datatype"]].drop_duplicates()
    types = found["datatype"].fillna("").map(DATATYPES).groupby(found["predicate"])
    return {("entity", str(predicate)): common_type(own) for predicate, own in types if own.notna().all()}


def sameness(triples: pd.DataFrame, *predicates: str) -> pd.DataFrame:
    """Return the `subject` and `object` of the triples that say that two IRIs are the same."""
    found = triples.loc[triples["predicate"].isin(predicates) & triples["language"].isna(), ["subject", "object"]]
    return found[~is_blank(found["subject"]) & ~is_blank(found["object"])]


def _terms(triples: pd.DataFrame) -> pd.Series:
    """Return the classes, properties, ontologies, and the blank nodes that only they lead to."""
    edges = triples[triples["language"].isna()]
    types, between = edges[edges["predicate"] == TYPE], edges[edges["predicate"].isin(BETWEEN_TERMS)]
    of_terms = (types["object"].str.startswith(OWL) | types["object"].isin(OF_TERMS)) & ~types["object"].isin(ANYTHING)
    found = [triples["predicate"], types["object"], types["subject"][of_terms], between["subject"], between["object"]]
    terms, edges = pd.concat(found).drop_duplicates(), edges[is_blank(edges["object"])]
    reached, below = terms[among(terms, edges["subject"])].tolist(), edges.groupby("subject")["object"]
    children, seen = below.agg(list).to_dict() if reached else {}, set(reached)
    while reached:
        new = set(children.get(reached.pop(), ())) - seen
        seen |= new
        reached += new
    return pd.concat([terms, pd.Series(sorted(seen), dtype="str")])


def _preferred(names: pd.DataFrame) -> pd.DataFrame:
    """Return the names in order of preference: by property, then commonest language, then alphabetically."""
    order = names.assign(
        place=names["predicate"].map({name: place for place, name in enumerate(NAMES)}),
        rarity=-names.groupby("language")["language"].transform("size"),
    )
    return _columns(order.sort_values(["place", "rarity", "language", "object"]), VALUE_COLUMNS)


def _columns(triples: pd.DataFrame, names: tuple[str, ...]) -> pd.DataFrame:
    return rows(names, *(triples[column].array for column in ("subject", "predicate", "object")))
