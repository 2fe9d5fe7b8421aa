"""Small ontologies in Turtle."""

from kgalign.data.vocabulary import OBO, OBO_IN_OWL, OWL, RDF, RDFS, SKOS, XSD
from kgalign.io.sources.rdf.annotations import SKOS_XL

A = "http://a.example/"
B = "http://b.example/"
NAMESPACES = {
    "a": A,
    "b": B,
    "rdf": RDF,
    "rdfs": RDFS,
    "owl": OWL,
    "skos": SKOS,
    "xl": SKOS_XL,
    "obo": OBO,
    "oio": OBO_IN_OWL,
    "xsd": XSD,
}
PREFIXES = "".join(f"@prefix {prefix}: <{namespace}> .\n" for prefix, namespace in NAMESPACES.items())

# Each has an instance with the name of the other's class, and a class with no counterpart but a like name.
MOUSE = f"""{PREFIXES}
a:c0 a owl:Class; rdfs:label "organ"; owl:equivalentClass b:Organ .
a:c1 rdfs:label "kidney"; rdfs:subClassOf a:c0 .
a:c2 rdfs:label "vein"; rdfs:subClassOf a:c0 .
a:c3 rdfs:label "kidney vein"; rdfs:subClassOf a:c2 .
a:c4 rdfs:label "kidney artery"; oio:hasExactSynonym "renal artery"; rdfs:subClassOf a:c0 .
a:c5 rdfs:label "kidney capsule"; oio:hasExactSynonym "renal capsule";
    rdfs:subClassOf [ owl:onProperty a:partOf; owl:someValuesFrom a:c1 ] .
a:c6 rdfs:label "forebrain"; oio:hasRelatedSynonym [ rdfs:label "prosencephalon" ]; rdfs:subClassOf a:c0 .
a:c7 rdfs:label "left lung"; rdfs:subClassOf a:c0 .
a:c8 rdfs:label "whisker"; rdfs:subClassOf a:c0 .
a:i1 a a:c1; rdfs:label "Specimen Quartz"; owl:sameAs b:i1 .
a:i2 a a:c1; rdfs:label "thumb" .
a:i3 a a:c2; rdfs:label "Donor Hazel" .
"""
HUMAN = f"""{PREFIXES}
b:Organ a owl:Class .
b:Kidney rdfs:subClassOf b:Organ . b:Vein rdfs:subClassOf b:Organ . b:RenalVein rdfs:subClassOf b:Vein .
b:RenalArtery rdfs:subClassOf b:Organ . b:Capsule_of_the_Kidney rdfs:subClassOf b:Kidney .
b:Prosencephalon rdfs:subClassOf b:Organ . b:RightLung rdfs:subClassOf b:Organ . b:Thumb rdfs:subClassOf b:Organ .
b:i1 a b:Kidney; rdfs:label "Specimen Quartz" .
b:i2 a b:Kidney; rdfs:label "whisker" .
b:i3 a b:Vein; rdfs:label "Donor Hazel" .
"""
CLASSES = ["Organ", "Kidney", "Vein", "RenalVein", "RenalArtery", "Capsule_of_the_Kidney", "Prosencephalon"]
LINKS = {(f"{A}c{n}", B + name) for n, name in enumerate(CLASSES)} | {(f"{A}i{n}", f"{B}i{n}") for n in (1, 3)}
