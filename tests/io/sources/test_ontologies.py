import pytest
from helpers import facts_of, links_of, names_of, values_of
from ontologies import PREFIXES, A, B
from registers import read_graphs

from kgalign.data.vocabulary import TYPE
from kgalign.text.identifiers import identifier_words


def short(rows):
    return {tuple(cell.split("/")[-1].split("#")[-1] for cell in row) for row in rows}


@pytest.fixture
def read(file):
    return lambda *bodies, **options: read_graphs(
        *(file(f"{n}.ttl", PREFIXES + body) for n, body in enumerate(bodies)), **options
    )


@pytest.mark.parametrize(
    "synonym",
    [
        'a:1 oio:hasExactSynonym "cor" .',
        'a:1 oio:hasExactSynonym [ a oio:Synonym; rdfs:label "cor" ] .',
        'a:1 oio:hasExactSynonym a:genid7 . a:genid7 rdfs:label "cor" .',
        "[] a owl:Axiom; owl:annotatedSource a:1; owl:annotatedProperty oio:hasExactSynonym; "
        'owl:annotatedTarget "cor"; oio:hasDbXref "X:1" .',
    ],
)
def test_a_synonym_is_read_alike_however_it_is_stated(read, synonym):
    dataset = read(f'a:1 a owl:Class; rdfs:label "heart" . {synonym}')
    assert names_of(dataset) == {f"{A}1": "heart"}
    assert short(values_of(dataset)) == {("1", "hasExactSynonym", "cor"), ("1", "type", "Class")}


def test_a_class_is_named_by_its_iri_before_a_synonym_and_never_by_a_broader_term(read):
    dataset = read("""a:PCMember a rdfs:Class; skos:altLabel "referee" . a:C_1 a owl:Class; oio:hasBroadSynonym "x" .
        a:C_2 a owl:Class; oio:hasDefinition [ a oio:Definition; rdfs:label "A pump." ] .""")
    assert short(names_of(dataset).items()) == {("PCMember", "PC Member"), ("C_1", ""), ("C_2", "")}
    assert short(values_of(dataset)) > {("PCMember", "altLabel", "referee"), ("C_2", "hasDefinition", "A pump.")}
    assert list(map(identifier_words, ["Peyer_s_Patch", "mRNA", "hasURL"])) == ["Peyer's Patch", "mRNA", "has URL"]


def test_a_class_that_an_annotation_cites_stays_a_class(read):
    dataset = read('a:1 a owl:Class; oio:hasDbXref a:2 . a:2 rdfs:label "cat"; rdfs:subClassOf a:1 .')
    assert names_of(dataset)[f"{A}2"] == "cat"


def test_class_expressions_become_facts(read):
    dataset = read("""
        a:Thumb rdfs:subClassOf owl:Thing, [ owl:onProperty a:partOf; owl:someValuesFrom a:Hand ],
            [ owl:onProperty a:has; owl:maxQualifiedCardinality 0; owl:onClass a:Hoof ], [ owl:complementOf a:Toe ];
            owl:equivalentClass [ owl:intersectionOf (a:Finger [ owl:onProperty a:has; owl:allValuesFrom a:Nail ]) ];
            owl:disjointWith a:Hand .
        a:Digit a owl:Class; owl:unionOf (a:Finger a:Toe) .
        a:Ring rdfs:subClassOf _:x . _:x owl:intersectionOf _:list . _:list rdf:first _:x; rdf:rest _:list .
        a:partOf a owl:ObjectProperty; rdfs:label "part of"; rdfs:range a:Hand .""")
    assert short(facts_of(dataset)) == {
        ("Thumb", "partOf", "Hand"),
        ("Thumb", "subClassOf", "Finger"),
        ("Thumb", "has", "Nail"),
        ("Finger", "subClassOf", "Digit"),
        ("Toe", "subClassOf", "Digit"),
        ("partOf", "range", "Hand"),
    }
    assert {attribute for _, attribute, _ in values_of(dataset)} == {TYPE}
    assert "part of" in set(dataset.relations["name"])


def test_what_is_deprecated_is_left_out(read):
    dataset = read("""a:Cat a owl:Class; owl:deprecated false; rdfs:subClassOf a:Old .
        a:Old a owl:Class; owl:deprecated true . a:Older a owl:DeprecatedClass .
        a:Oldest rdfs:subClassOf oio:ObsoleteClass . a:gone a skos:Concept; owl:deprecated true .""")
    assert list(names_of(dataset)) == [f"{A}Cat"]


def test_a_thesaurus_has_its_concepts_and_not_their_labels_or_what_they_are_mapped_to(read):
    dataset = read("""a:1 a skos:Concept; xl:prefLabel a:label1; skos:broader a:2; skos:closeMatch b:9 .
        a:label1 a xl:Label; xl:literalForm "cats" . a:2 a skos:Concept; skos:prefLabel "pets" .""")
    assert short(names_of(dataset).items()) == {("1", "cats"), ("2", "pets")}
    assert short(facts_of(dataset)) == {("1", "broader", "2")}
    assert (f"{A}1", "http://www.w3.org/2004/02/skos/core#closeMatch", f"{B}9") in values_of(dataset)


@pytest.mark.parametrize(
    ("count", "statement", "classes"),
    [(4, "rdfs:subClassOf a:C0", 0), (7, "a owl:Class", 0), (6, "rdfs:subClassOf a:C0", 6), (9, "a owl:Class", 9)],
)
def test_a_few_classes_beside_instances_are_only_types(read, count, statement, classes):
    instances = "".join(f"a:i{n} a a:C1 . " for n in range(8))
    dataset = read(instances + "".join(f"a:C{n} {statement} . " for n in range(count)))
    assert len(dataset.entities) == 8 + classes
    assert (f"{A}i0", TYPE, f"{A}C1") in values_of(dataset)


def test_equivalent_classes_are_known_links(read, file):
    links = file("links.ttl", f"{PREFIXES} a:Dog owl:equivalentClass b:Hund . a:Other owl:equivalentClass b:Other .")
    ours = "a:Cat owl:equivalentClass b:Katze . a:Dog a owl:Class ."
    dataset = read(ours, "b:Katze a owl:Class . b:Hund a owl:Class .", links=links)
    assert short(links_of(dataset)) == {("Cat", "Katze"), ("Dog", "Hund")}
    assert short(values_of(dataset)) == {(name, "type", "Class") for name in ("Cat", "Katze", "Dog", "Hund")}
