"""What RDF triples say about entities: their facts, values and names."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from kgalign.data.results import Reading
from kgalign.data.table_shapes import TableShape
from kgalign.data.vocabulary import NAMES, OTHER_NAME, OWL, RDF, SKOS, TYPE, is_blank
from kgalign.io.ids import among
from kgalign.io.parts import FACT_COLUMNS, VALUE_COLUMNS
from kgalign.io.sources.id_names import names_in
from kgalign.io.sources.rdf.annotations import with_plain_annotations
from kgalign.io.sources.rdf.expressions import EQUIVALENT_CLASS
from kgalign.io.sources.rdf.ontology import CLASSES_OF_EVERYTHING, read_ontology
from kgalign.io.sources.rdf.selection import edges_with, is_literal
from kgalign.io.sources.relational.remembering import commonest_attributes
from kgalign.io.sources.statements import FROM_IDS, Statements, text_table
from kgalign.text.identifiers import identifier_words
from kgalign.text.value_types import BOOLEAN, DATE, DATETIME, FLOAT, INTEGER, TEXT, common_type

SAME_AS = f"{OWL}sameAs"
EQUALITIES = (SAME_AS, EQUIVALENT_CLASS, f"{OWL}equivalentProperty")
# These mostly lead to another vocabulary's entity, which is not therefore one of this graph's.
MAPPINGS = (*EQUALITIES, *(f"{SKOS}{kind}Match" for kind in ("exact", "close", "broad", "narrow", "related")))
LABELS = list(NAMES)[: list(NAMES).index(OTHER_NAME)]  # The other names are synonyms.
NIL = f"{RDF}nil"
DATATYPES = {
    **dict.fromkeys(["", "string", "anyURI"], TEXT),
    **dict.fromkeys(["integer", "int", "long"], INTEGER),
    **dict.fromkeys(["decimal", "float", "double"], FLOAT),
    "boolean": BOOLEAN,
    "date": DATE,
    "dateTime": DATETIME,
}


class Earlier(NamedTuple):
    """What is known of a graph to which some triples are added."""

    ids: pd.Series
    """Those of the triples' IRIs that are its entities."""
    terms: pd.Series
    """Those of the entities that are classes or properties."""
    has_terms: bool
    languages: Sequence[str]


def rdf_statements(path: Path, triples: pd.DataFrame, earlier: Earlier | None = None) -> Statements:
    """Sort triples into facts, values and names.

    A mapping such as owl:sameAs is a fact between two of the entities, and so is what a class or a property refers to.
    To anything else it is a value, which may prove to be a link.
    """
    triples = with_plain_annotations(triples)
    types = _stated_types(triples)
    all_triples = triples.drop(columns="datatype").drop_duplicates()
    ontology = read_ontology(all_triples, earlier.has_terms if earlier else None)
    triples = ontology.triples

    subjects = triples["subject"]
    objects = triples["object"]
    is_edge = ~is_literal(triples)
    is_reference = triples["predicate"].isin(MAPPINGS) | among(subjects, ontology.entities)
    if earlier:
        is_reference |= among(subjects, earlier.terms)
    is_loop = subjects == objects
    may_be_fact = is_edge & (triples["predicate"] != TYPE) & ~among(objects, ontology.other_terms) & (objects != NIL)
    is_fact = may_be_fact & ~is_reference
    is_equality = triples["predicate"].isin(EQUALITIES)
    ids = pd.concat([subjects[~is_equality], objects[is_fact]]).drop_duplicates()
    if earlier:
        ids = pd.concat([ids, earlier.ids]).drop_duplicates()
    describes_an_entity = among(subjects, ids)
    is_fact |= may_be_fact & ~is_loop & describes_an_entity & among(objects, ids)
    says_nothing = is_edge & (is_blank(objects) | objects.isin([*CLASSES_OF_EVERYTHING, NIL]))
    is_value = describes_an_entity & ~is_fact & ~_is_name(triples) & ~is_loop & ~says_nothing
    facts = _under_headings(triples[is_fact], FACT_COLUMNS)
    preferred = earlier.languages if earlier else ()
    names = _names(triples, preferred)
    shape = TableShape(
        kind="rdf",
        attributes=commonest_attributes(triples["predicate"][is_value]),
        languages=_languages(triples),
        has_terms=not ontology.entities.empty,
    )
    return Statements(
        path,
        entities=text_table(["id"], ids.array),
        facts=facts,
        values=_under_headings(triples[is_value], VALUE_COLUMNS),
        names=_with_names_in_iris(names, ontology.entities),
        relation_names=_names(all_triples[among(all_triples["subject"], facts["relation"])], preferred),
        shapes=[shape],
        types=types,
        readings=[Reading(path.name, "RDF", ontology.notes)],
    )


def unread_subjects(triples: pd.DataFrame) -> pd.Series:
    """Return the classes, properties and ontologies that are no entities."""
    return read_ontology(triples).other_terms


def pairs_related_by(triples: pd.DataFrame, *predicates: str) -> pd.DataFrame:
    """Return the `subject` and `object` of the triples in which one of these predicates joins two IRIs."""
    found = edges_with(triples, *predicates)[["subject", "object"]]
    return found[~is_blank(found["subject"]) & ~is_blank(found["object"])]


def _is_name(triples: pd.DataFrame) -> pd.Series:
    return is_literal(triples) & triples["predicate"].isin(NAMES)


def _with_names_in_iris(names: pd.DataFrame, terms: pd.Series) -> pd.DataFrame:
    """Put the words of a class's or a property's IRI before its other names, if it has no label."""
    labelled = names["id"][names["attribute"].isin(LABELS)]
    unlabelled = terms[~among(terms, labelled)].reset_index(drop=True)
    if unlabelled.empty:
        return names
    words = names_in(unlabelled).map(identifier_words)
    return pd.concat([text_table(VALUE_COLUMNS, unlabelled, FROM_IDS, words), names], ignore_index=True)


def _stated_types(triples: pd.DataFrame) -> dict[tuple[str, str], str]:
    """Return each predicate's type of value. One with a datatype that says too little, such as gYear, has none."""
    found = triples[["predicate", "datatype"]].drop_duplicates()
    by_predicate = found["datatype"].fillna("").map(DATATYPES).groupby(found["predicate"])
    return {("entity", str(predicate)): common_type(types) for predicate, types in by_predicate if types.notna().all()}


def _languages(triples: pd.DataFrame) -> tuple[str, ...]:
    """Return the languages of the names, with the commonest first."""
    counts = triples["language"][_is_name(triples)].value_counts().sort_index()
    return tuple(counts.sort_values(ascending=False, kind="stable").index)


def _names(triples: pd.DataFrame, preferred: Sequence[str]) -> pd.DataFrame:
    """Return the names in order of preference: by property, then by language, then alphabetically.

    The `preferred` languages come first, and then the commonest.
    """
    names = triples[_is_name(triples)]
    languages = dict.fromkeys([*preferred, *_languages(triples)])
    ranked = names.assign(
        preference=names["predicate"].map({name: place for place, name in enumerate(NAMES)}),
        rarity=names["language"].map({language: place for place, language in enumerate(languages)}),
    )
    return _under_headings(ranked.sort_values(["preference", "rarity", "language", "object"]), VALUE_COLUMNS)


def _under_headings(triples: pd.DataFrame, headings: tuple[str, ...]) -> pd.DataFrame:
    return text_table(headings, triples["subject"].array, triples["predicate"].array, triples["object"].array)
