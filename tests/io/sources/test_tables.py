import datetime
import gzip

import pytest
from helpers import facts_of, links_of, names_of, values_of
from openpyxl import Workbook
from registers import read_graphs

from kgalign.data.errors import KgalignError
from kgalign.data.vocabulary import OTHER_NAME, TYPE

IDS = ["NA", "null", "nan", "007", "1.0", "7"]
WIDE = "id,name,born,size\n" + "".join(f"{key},Zoë {n},1969-05-0{n + 1},{n}.5\n" for n, key in enumerate(IDS))
FACTS = [(key, "knows", IDS[n - 1]) for n, key in enumerate(IDS)] + [("7", "likes", "7")]
TRIPLES = "".join(",".join(fact) + "\n" for fact in FACTS)
SAVED = {
    "a byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n,,\n\n"),
    "a title": lambda text: f"Our people\n\n{text}",
    "a title from a spreadsheet": lambda text: f"Our people,,\n,,\n{text}",
    "decomposed accents": lambda text: text.replace("ë", "e\u0308"),
    "all twice": lambda text: text * 2,
    "quoted cells": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
}


def test_a_wide_table_has_an_entity_in_each_row(file):
    dataset = read_graphs(file("a.csv", WIDE + "Total,,,18\n"))
    assert names_of(dataset) == {key: f"Zoë {n}" for n, key in enumerate(IDS)}
    assert {("NA", "born", "1969-05-01"), ("1.0", "size", "4.5")} < values_of(dataset)
    assert len(dataset.attributes) == 12


@pytest.mark.parametrize("header", ["", "subject,relation,object\n", "Head,Predicate,TAIL\n"])
def test_triples_need_no_header(file, header):
    dataset = read_graphs(file("a.csv.gz", gzip.compress((header + TRIPLES).encode())))
    assert facts_of(dataset) == set(FACTS)


@pytest.mark.parametrize(
    "clean", [WIDE, TRIPLES, "subject,relation,object\n" + TRIPLES], ids=["wide", "bare", "header"]
)
@pytest.mark.parametrize("change", SAVED)
def test_a_table_as_people_save_it_reads_as_the_clean_one(file, clean, change):
    assert (
        read_graphs(file("b.csv", SAVED[change](clean))).fingerprint()
        == read_graphs(file("a.csv", clean)).fingerprint()
    )


def test_headers_may_be_in_another_case_and_a_lone_quote_is_text(file):
    dataset = read_graphs(file("a.tsv", 'Export, May\nNAME\tID\n"Weird Al\t1\n12" single\t2\n'))
    assert names_of(dataset) == {"1": '"Weird Al', "2": '12" single'}


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("sku,name,size\nA1,Lamp,3\nB2,Desk,4\n" * 2, ["A1", "B2"]),
        ("id,name,kind\n1,name,x\n2,Bo,y\n", ["1", "2"]),
        ("sku,produit\nA1,Key\nB2,Desk\n", ["A1", "B2"]),
        ("Export, May\nid,name\n1,Al\n", ["1"]),
    ],
)
def test_a_narrow_table_keeps_its_header(file, content, ids):
    dataset = read_graphs(file("a.csv", content))
    assert (list(names_of(dataset)), facts_of(dataset)) == (ids, set())


def test_the_same_id_in_two_graphs_is_two_entities(file):
    dataset = read_graphs(file("a.csv", WIDE), file("b.csv", WIDE))
    assert (len(dataset.entities), len(dataset.links)) == (12, 0)


def test_a_cell_of_further_names_may_list_several(file):
    dataset = read_graphs(file("a.csv", 'id,name,other_names\n1,Lumo; Oy,"Lumo, Inc.; L&amp;M|LM;"\n2,Ox,\n'))
    assert names_of(dataset)["1"] == "Lumo; Oy"
    assert values_of(dataset) == {("1", OTHER_NAME, name) for name in ("Lumo, Inc.", "L&amp;M", "LM")}


def test_columns_are_guessed_or_named(file):
    path = file("a.csv", "isbn,Title,alias,by,shelf\n3-1,Emma,Ema,Jane Austen,x\n3-9,Ulysses,,James Joyce,x\n")
    guessed = read_graphs(path)
    assert names_of(guessed) == {"3-1": "Emma", "3-9": "Ulysses"}
    assert {("3-1", "isbn", "3-1"), ("3-1", OTHER_NAME, "Ema"), ("3-1", "by", "Jane Austen")} < values_of(guessed)
    named = read_graphs(path, id="title", name="SHELF", relations=("By",))
    assert names_of(named) == {"Emma": "x", "Ulysses": "x", "Jane Austen": "Jane Austen", "James Joyce": "James Joyce"}
    assert facts_of(named) == {("Emma", "by", "Jane Austen"), ("Ulysses", "by", "James Joyce")}


def test_a_table_of_entities_and_one_of_edges_make_a_graph(file):
    nodes, edges = file("n.csv", "sku,x,y,z\n1,S,R,T\n2,S,P,O\n"), file("e.csv", "Source,Target,Type\n1,2,near\n")
    for columns in ({}, {"id": "SKU"}):
        dataset = read_graphs([nodes, edges], **columns)
        assert (facts_of(dataset), len(dataset.entities)) == ({("1", "near", "2")}, 2)


def test_triples_that_name_their_entities_hold_values_too(file):
    dataset = read_graphs(file("a.csv", "p1,name,Ann\np1,born,1970\np1,knows,p2\np2,name,Bo\np2,type,Cat\n"))
    assert (names_of(dataset), facts_of(dataset)) == ({"p1": "Ann", "p2": "Bo"}, {("p1", "knows", "p2")})
    assert values_of(dataset) == {("p1", "born", "1970"), ("p2", TYPE, "Cat")}


def test_a_workbook_reads_as_the_same_table_in_text(file, tmp_path):
    book = Workbook()
    for row in [["Our people"], [], ["id", "name", "born", "size"]]:
        book.active.append(row)
    for n, key in enumerate(IDS):
        book.active.append([7 if key == "7" else key, f"Zoë {n}", datetime.datetime(1969, 5, n + 1), n + 0.5])
    book.create_sheet("Notes")
    book.save(path := tmp_path / "a.xlsx")
    wanted = read_graphs(file("a.csv", WIDE)).fingerprint()
    assert read_graphs(path).fingerprint() == wanted
    book["Notes"].append(["more"])
    book.save(path)
    with pytest.raises(KgalignError, match="has the sheets Sheet, Notes"):
        read_graphs(path)
    assert read_graphs(tmp_path / "a.xlsx#Sheet").fingerprint() == wanted


def test_neo4j_admins_files_keep_their_id_spaces_apart(file):
    file("g/films.csv", "filmId:ID(Film),title,year:int,:LABEL,x:IGNORE\n1,Heat,1995,Film;Thriller,no\n")
    file("g/people.csv", ":ID(Person),name,tags:string[]\n1,Al,a;b\n")
    roles = file("g/roles.csv", ":START_ID(Person),:END_ID(Film),:TYPE\n1,1,ACTED_IN\n")
    dataset = read_graphs(roles.parent)
    assert names_of(dataset) == {"Film:1": "Heat", "Person:1": "Al"}
    assert facts_of(dataset) == {("Person:1", "ACTED_IN", "Film:1")}
    of_film = {("Film:1", "year", "1995"), ("Film:1", TYPE, "Film"), ("Film:1", TYPE, "Thriller")}
    assert values_of(dataset) == of_film | {("Person:1", "tags", "a"), ("Person:1", "tags", "b")}
    roles.write_text(roles.read_text() + "1,2,ACTED_IN\n")
    with pytest.raises(KgalignError, match=r"roles\.csv, line 3: no node has the id 'Film:2'"):
        read_graphs(roles.parent)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "the file is empty"),
        ("a.csv", "id,name,city\n", "no rows below its header"),
        ("a.csv", "id,name\n", "no rows below its header"),
        ("a.csv", "subject,relation,object\n\n", "no rows below its header"),
        ("a.csv", WIDE.encode("cp1252"), "line 2: .*--encoding"),
        ("a.csv", WIDE + "9,a,b,c,d\n", "line 8: 5 columns"),
        ("a.csv", WIDE + ",a,b,c\n", "line 8: nothing in the column id"),
        ("a.csv", WIDE + "7,Other,,\n", "line 8: the id '7' has another name on line 7"),
        ("a.csv", WIDE + '"a\nb",c,,\n', "line 8: the id holds a tab or a line break"),
        ("a.csv", TRIPLES + "a,b\n", "line 8: 2 columns"),
        ("a.csv", "sujet,lien,objet\n" + TRIPLES, "line 1: cannot tell whether this is a header or a fact"),
        ("a.csv", "city,size\nRome,1\nRome,2\nBern,2\n", "cannot tell which column or property is the id"),
        ("a.csv", TRIPLES.replace("\n", ",0.9\n"), "line 1: this looks like data"),
        ("a.txt", "just\nwords\n", "one column"),
        ("a.xlsx", WIDE, "not an Excel workbook"),
        ("a.json", "{}", "reads no .json files"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(file, name, content, message):
    with pytest.raises(KgalignError, match=message):
        read_graphs(file(name, content))


X, Y = "http://x.example/", "http://y.example/"
CELL = '<Cell><entity1 r:resource="{}"/><entity2 r:resource="{}"/><relation>{}</relation></Cell>\n'
LINKS = {
    "bare.csv": f"{X}1,{Y}2\n{X}2,{Y}1\n",
    "named.tsv": f"B\tA\n{Y}2\t{X}1\n{Y}1\t{X}2\n",
    "foreign.csv": f"Our links\nours;theirs\n{X}1;{Y}2\n{X}2;{Y}1\n",
    "same.nt": "".join(
        f"<{s}> <http://www.w3.org/2002/07/owl#sameAs> <{o}> .\n" for s, o in ((f"{X}1", f"{Y}2"), (f"{Y}1", f"{X}2"))
    ),
    "cells.rdf": '<r:RDF xmlns:r="urn:r" xmlns="urn:a">\n'
    + "".join(
        CELL.format(*cell) for cell in ((f"{X}1", f"{Y}2", "="), (f"{X}1", f"{Y}1", "&lt;"), (f"{X}2", f"{Y}1", "="))
    )
    + "</r:RDF>",
    "map.sssom.tsv": f"# curie_map:\n#   x: {X}\n#   y: {Y}\nsubject_id\tpredicate_id\tobject_id\tpredicate_modifier\n"
    "x:1\tskos:exactMatch\ty:2\nx:1\tskos:broadMatch\ty:1\nx:2\tskos:exactMatch\ty:2\tNot\n"
    "x:3\tskos:exactMatch\tsssom:NoTermFound\ny:1\towl:sameAs\tx:2\n",
}


@pytest.fixture
def pair(file):
    return [file(f"{n}.csv", f"id,name\n{base}1,One\n{base}2,Two\n") for n, base in enumerate((X, Y))]


@pytest.mark.parametrize("name", LINKS)
def test_known_links_come_in_several_formats(file, pair, name):
    assert links_of(read_graphs(*pair, links=file(name, LINKS[name]))) == {(f"{X}1", f"{Y}2"), (f"{X}2", f"{Y}1")}


@pytest.mark.parametrize("name", LINKS)
def test_a_link_to_an_unknown_id_is_named(file, pair, name):
    content = LINKS[name].replace(f"{Y}2", f"{Y}9").replace("y:2", "y:9")
    with pytest.raises(KgalignError, match=f"b has no entity with the id '{Y}9'"):
        read_graphs(*pair, links=file(name, content))


def test_links_that_make_duplicates_are_named_and_a_file_of_none_is_refused(file, pair, caplog):
    read_graphs(*pair, links=file("links.csv", f"{X}1,{Y}1\n{X}2,{Y}1\n"))
    assert f"line 2: with this link, '{X}2' and '{X}1' of a" in caplog.text
    with pytest.raises(KgalignError, match="holds no link"):
        read_graphs(*pair, links=file("none.csv", "\n"))
