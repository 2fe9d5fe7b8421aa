import bz2
import gzip
import socket

import pandas as pd
import pytest
from helpers import facts_of, links_of, names_of, values_of
from pyoxigraph import RdfFormat, parse, serialize
from registers import read_graphs

from kgalign.data.errors import InputError
from kgalign.data.settings import Split
from kgalign.data.splits import hold_out
from kgalign.data.vocabulary import OTHER_NAME, RDF, RDFS, TYPE
from kgalign.io.sources.id_names import names_in
from kgalign.io.sources.rdf.triples import TripleReader
from kgalign.io.streams.lines import MAX_LINE_LENGTH

A, B = "http://a.example/", "http://b.example/"
PREFIXES = f"""@prefix a: <{A}> . @prefix b: <{B}> . @prefix rdfs: <{RDFS}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix foaf: <http://xmlns.com/foaf/0.1/> . @prefix schema: <https://schema.org/> .
"""
CITIES = f"""{PREFIXES}
a:City a owl:Class; rdfs:label "city"; rdfs:subClassOf [ a owl:Restriction; owl:oneOf ("x") ] .
a:p17 a owl:ObjectProperty; rdfs:label "country" .
a:Q1 a a:City, owl:NamedIndividual; rdfs:label "Köln"@de, "Cologne"@en; skos:altLabel "Colonia"@en; a:p17 a:Q2 .
a:Q1 a:code 007 .
a:Q2 schema:name "Germany"@en; a:near a:Q2, a:Caf%C3%A9_de_Flore .
a:Q3 foaf:name "Cafe\u0301" .
"""


def xml(body, doctype=""):
    return f'{doctype}<r:RDF xmlns:r="{RDF}" xmlns:s="{RDFS}">\n{body}\n</r:RDF>'


def test_triples_become_names_values_types_and_facts(file):
    dataset = read_graphs(file("a.ttl", CITIES))
    names = {"Q1": "Cologne", "Q2": "Germany", "Q3": "Café", "Caf%C3%A9_de_Flore": "Café de Flore"}
    assert names_of(dataset) == {A + key: name for key, name in names.items()}
    facts = ("Q1", "p17", "Q2"), ("Q2", "near", "Q2"), ("Q2", "near", "Caf%C3%A9_de_Flore")
    assert facts_of(dataset) == {tuple(A + part for part in fact) for fact in facts}
    values = (f"{RDFS}label", "Köln"), (OTHER_NAME, "Colonia"), (f"{A}code", "007"), (TYPE, f"{A}City")
    assert values_of(dataset) == {(f"{A}Q1", *value) for value in values}
    assert dataset.relations["name"].tolist() == ["near", "country"]


@pytest.mark.parametrize("name", ["a.nt", "a.nq.gz", "a.TTL", "a.trig.bz2", "a.rdf", "a.owl.gz"])
def test_every_syntax_gives_the_same_dataset_compressed_or_not(file, name):
    extension = name.split(".")[1].lower().replace("owl", "rdf")
    triples = [*parse(CITIES, RdfFormat.TURTLE)] * 2
    content = b"\xef\xbb\xbf" + serialize(triples, format=RdfFormat.from_extension(extension)).replace(b"\n", b"\r\n")
    compressed = {"gz": gzip.compress, "bz2": bz2.compress}.get(name.split(".")[-1], bytes)(content)
    assert read_graphs(file(name, compressed)).fingerprint() == read_graphs(file("b.ttl", CITIES)).fingerprint()


@pytest.mark.parametrize(
    ("ids", "names"),
    [
        (["Q1", "Q2", "7", "item_1", "item_2", "Person730"], []),
        (["Apollo_11", "1998_World_Cup", "2002_World_Cup"], ["Apollo 11", "1998 World Cup", "2002 World Cup"]),
        (["1#this", "2#this", "3#this", "東京", "Paris/"], ["東京", "Paris"]),
        (["9f1c-aaaa-42b7c0de11", "x7Gq2", "k3Lm9z", "bHqWe"], []),
    ],
)
def test_only_words_at_the_end_of_an_iri_are_a_name(ids, names):
    assert [name for name in names_in(pd.Series([A + end for end in ids])) if name] == names


def test_same_as_and_a_shared_iri_are_known_links(file):
    a = file("a.ttl", f"{PREFIXES} a:1 a:in a:rome; owl:sameAs b:1, <urn:x:elsewhere> . a:2 a:in a:rome .")
    b = file("b.ttl", f"{PREFIXES} b:1 a:in a:rome . b:2 b:is b:1 . a:2 owl:sameAs b:2 .")
    dataset = read_graphs(a, b)
    assert links_of(dataset) == {(f"{A}1", f"{B}1"), (f"{A}2", f"{B}2"), (f"{A}rome", f"{A}rome")}
    assert len(dataset.entities) == 6
    assert dataset.relations["id"][dataset.relation_links[0]].tolist() == [f"{A}in"] * 2


def test_same_as_that_joins_two_entities_of_a_graph_is_taken_with_a_warning(file, caplog):
    a = file("a.ttl", f"{PREFIXES} a:1 a:p a:2; owl:sameAs b:1 . a:2 owl:sameAs b:1 .")
    assert len(read_graphs(a, file("b.ttl", f"{PREFIXES} b:1 b:p 1 .")).links) == 2
    assert "a.ttl: with this link, " in caplog.text


def test_blank_nodes_and_relative_iris_belong_to_their_file(file):
    one, two, three = (file(f"{n}.ttl", f'<7> <{A}p> _:x . _:x <{A}v> "{n}" .') for n in range(3))
    dataset = read_graphs([one, two], three)
    assert len({row for row, *_ in values_of(dataset)}) == 3
    assert links_of(dataset) == set()


GOOD, BAD = f'<{A}x{{}}> <{A}p> "v" .\n', f'<{A}a b> <{A}p> "v" .\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.nt", "".join(map(GOOD.format, range(2500))) + BAD + GOOD.format("z")),
        ("a.ttl", "".join(map(GOOD.format, range(2500))) + BAD + GOOD.format("z")),
        (
            "a.rdf",
            xml("\n".join(f'<r:Description r:about="{A}x{n}" s:comment="v"/>' for n in [*range(2499), " ", "y", "z"])),
        ),
    ],
    ids=["nt", "ttl", "rdf"],
)
def test_a_malformed_iri_is_named_by_line_or_skipped_and_counted(file, name, content):
    with pytest.raises(InputError, match=rf"{name}, line 2501: .*IRI.*--skip-malformed"):
        read_graphs(file(name, content))
    reader = TripleReader("utf-8", skip_malformed=True)
    assert (len(reader.read(file(name, content))), reader.skipped) == (2501, 1)


def test_skipping_a_line_never_loses_the_next(file):
    reader = TripleReader("utf-8", skip_malformed=True)
    content = f'<{A}a> <{A}p> "open .\n{GOOD.format(1)}<{A}b> <{A}p> <{A}open\n{GOOD.format(2)}'
    assert (reader.read(file("a.nt", content))["subject"].tolist(), reader.skipped) == ([f"{A}x1", f"{A}x2"], 2)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(file, encoding):
    path = file("a.nt", f'<{A}1> <{RDFS}label> "Köln" .\n'.encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read_graphs(path)
    assert names_of(read_graphs(path, encoding=encoding)) == {f"{A}1": "Köln"}


def test_xml_is_read_in_the_encoding_that_it_declares_and_with_its_entities(file):
    body = xml(
        '<r:Description r:about="&a;1"><s:label>Köln &amp; €</s:label></r:Description>',
        f'<!DOCTYPE r [<!ENTITY a "{A}">]>',
    )
    declared = f'<?xml version="1.0" encoding="windows-1252"?>{body}'
    assert names_of(read_graphs(file("a.rdf", declared.encode("cp1252")))) == {f"{A}1": "Köln & €"}
    with pytest.raises(InputError, match=r"line 2: .*--encoding"):
        read_graphs(file("a.rdf", body.encode("cp1252")))


def test_xml_fetches_nothing(file):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/x"
        body = f'<r:Description r:about="{A}1"><s:label>&x;</s:label></r:Description>'
        for target in (url, file("other.txt", "other").as_uri()):
            with pytest.raises(InputError, match="stands for another file"):
                read_graphs(file("a.rdf", xml(body, f'<!DOCTYPE r SYSTEM "{url}" [<!ENTITY x SYSTEM "{target}">]>')))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


LAUGHS = '<!ENTITY e0 "laugh laugh laugh">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.rdf",
            lambda: xml(f'<r:Description r:about="{A}1" s:label="&e10;"/>', f"<!DOCTYPE r [{LAUGHS}]>"),
            "expand past",
        ),
        ("a.rdf", lambda: xml("<r:Description><s:p>" * 600), "nested past the limit"),
        (
            "a.nt.gz",
            lambda: gzip.compress(b"\n" + b"x" * (MAX_LINE_LENGTH + 9), 1),
            "line 2: the line is longer than the limit",
        ),
        ("a.nt.gz", lambda: gzip.compress(GOOD.encode() * 999)[:-20], "ended before"),
        (
            "a.rdf",
            lambda: xml("<!--" + "a comment\n" * (MAX_LINE_LENGTH // 4)),
            "line 2: a tag is longer than the limit",
        ),
        ("a.ttl", lambda: '<a:a> <a:b> """' + f"{'x' * 99}\n" * (MAX_LINE_LENGTH // 90), "a term is too long"),
        ("a.ttl", lambda: PREFIXES, "holds no triples"),
        ("a.ttl", lambda: f"{PREFIXES} a:1 owl:sameAs b:1 .", "describes no entity"),
        ("a.ttl", lambda: "\n\nx:a x:b x:c .", "line 3: .*prefix"),
        ("a.rdf", lambda: xml("<r:Description>"), "line 3: not XML"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(file, name, content, message):
    with pytest.raises(InputError, match=message):
        read_graphs(file(name, content()))


FLAWS = {
    "a long tag": "@englishfrench",
    "a locale": "@en_GB",
    "no tag": f"^^<{RDF}langString>",
    "a malformed datatype": f"^^<{A}my type>",
}


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.parametrize("name", ["a.nt", "a.ttl"])
def test_a_flaw_in_what_is_dropped_anyway_costs_only_a_warning(file, name, flaw, caplog):
    content = f'_:x <{A}p> "@ann_v, hi" .\n<{A}1> <{RDFS}label> "Köln"{{}} .\n<{A}1> <{A}q> _:x .\n'
    flawed, clean = (read_graphs(file(name, content.format(suffix))) for suffix in (FLAWS[flaw], ""))
    assert flawed.fingerprint() == clean.fingerprint()
    assert f"{name}, line 2: " in caplog.text


def test_a_bad_tag_in_xml_or_a_bad_iri_on_a_class_refuses_nothing(file):
    body = f'<r:Description r:about="{A}1"><s:label xml:lang="deutschenglish">Köln</s:label></r:Description>'
    assert names_of(read_graphs(file("a.rdf", xml(body)))) == {f"{A}1": "Köln"}
    flawed = read_graphs(file("a.ttl", f"{CITIES} a:City rdfs:seeAlso <{A}a page> ."))
    assert flawed.fingerprint() == read_graphs(file("b.ttl", CITIES)).fingerprint()


def test_a_link_is_no_value_that_could_give_it_away(file):
    a = file("a.ttl", f"{PREFIXES} a:1 a:p 1; owl:sameAs b:1, <urn:x:elsewhere> .")
    dataset = hold_out(read_graphs(a, file("b.ttl", f"{PREFIXES} b:1 b:p 1; owl:sameAs a:1 .")), Split(known_links=0))
    assert (len(dataset.held_out.links), set(dataset.attributes["value"])) == (1, {"1", "urn:x:elsewhere"})
