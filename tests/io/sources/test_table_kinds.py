"""Whether a table is read as entities, triples or edges, and how its rows and cells are cut."""

import gzip

import pytest
from helpers import edge_properties_of, facts_of, names_of, types_of, value_types_of, values_of
from registers import read_graphs

from kgalign.data.errors import KgalignError
from kgalign.data.vocabulary import OTHER_NAME, TYPE

ENTITIES = {
    "dates as start and end": "no,talk_name,type,start,end\nT1,Moths,a,2031-05-01,2031-05-02\n"
    "T2,Eels,b,2031-06-01,2031-06-09\n",
    "dates with no name": "code,type,from,to\nT1,a,01.05.2031,02.05.2031\nT2,b,02.05.2031,09.06.2031\n",
    "times of day": "code,type,start,end\nT1,day,08:00,16:00\nT2,late,16:00,23:30\n",
    "years": "code,type,from,to\nT1,king,1603,1625\nT2,king,1625,1649\n",
    "named routes": "id,name,from,to\nT1,Night boat,Oslo,Kiel\nT2,Day boat,Kiel,Oslo\n",
    "translations": "id,source,target\nT1,good morning,guten Morgen\nT2,thank you,danke\n",
    "tickets": "ticket_id,subject,type,object\nT1,No toner,fault,printer\nT2,New desk,wish,room\n",
    "three columns of numbers": "ref,colour,price\nT1,red,3.50\nT2,red,4.00\n",
    "three columns of codes": "Tag,Maker,Place\nT1,Lumo,Ghent\nT2,Lumo,Ghent\n",
}


@pytest.mark.parametrize("case", ENTITIES)
def test_a_table_of_entities_is_not_taken_for_edges(file, case):
    dataset = read_graphs(file("a.csv", ENTITIES[case]))
    assert (list(names_of(dataset)), facts_of(dataset)) == (["T1", "T2"], set())


EDGES = {
    "two columns": ("from,to\nx,y\ny,z\n", "ties", "ties"),
    "no header": ("x,y\ny,z\n", "ties", "ties"),
    "suffixes": ("source_id,target_id,weight\nx,y,1\ny,z,2\n", "ties", "ties"),
    "Gephi": ("Source,Target,Type,Id,Label\nx,y,Undirected,0,p\ny,z,Undirected,1,\n", "p", "ties"),
    "KGTK": ("id,node1,label,node2\ne1,x,p,y\ne2,y,q,z\n", "p", "q"),
    "an id and a type": ("id,src,dst,type\n1,x,y,p\n2,y,z,q\n", "p", "q"),
    "below a title": ("Who knows whom\n\nStart;End;Relation\nx;y;p\ny;z;q\n", "p", "q"),
    "Cytoscape": ("SUID,name,interaction,source,target\n8,x (p) y,p,x,y\n9,y (q) z,q,y,z\n", "p", "q"),
    "weights and no header": ("x,y,0.5\ny,z,2\n", "ties", "ties"),
    "a prefixed predicate": ("x,p,y\ny,dc:id,z\n", "p", "dc:id"),
    "with an index": (",head,relation,tail\n0,x,p,y\n1,y,q,z\n", "p", "q"),
}


@pytest.mark.parametrize("case", EDGES)
def test_a_table_of_edges_is_not_taken_for_entities(file, case):
    content, first, second = EDGES[case]
    dataset = read_graphs(file("ties.csv", content))
    assert (list(names_of(dataset)), facts_of(dataset)) == (["x", "y", "z"], {("x", first, "y"), ("y", second, "z")})


def test_a_table_that_could_be_either_stops_until_an_option_says(file):
    path = file("trips.csv", "trip,from,to,driver\nt1,Oslo,Kiel,Bo\nt2,Kiel,Oslo,Bo\n")
    with pytest.raises(KgalignError, match=r"line 1: .*--table-kind"):
        read_graphs(path)
    assert list(names_of(read_graphs(path, kind="entities"))) == ["t1", "t2"]
    assert facts_of(read_graphs(path, kind={"TRIPS": "edges"})) == {
        ("Oslo", "trips", "Kiel"),
        ("Kiel", "trips", "Oslo"),
    }
    with pytest.raises(KgalignError, match="names the table 'trip', and the tables are: trips"):
        read_graphs(path, kind={"trip": "edges"})


def test_options_explain_a_header_that_kgalign_does_not_know(file):
    bare = file("a.csv", "x,p,y\nv,q,w\n")
    with pytest.raises(KgalignError, match="--table-kind"):
        read_graphs(bare)
    assert facts_of(read_graphs(bare, kind="triples")) == {("x", "p", "y"), ("v", "q", "w")}
    paid = file("b.csv", "no,payer,payee,how\n1,x,y,cash\n")
    assert facts_of(read_graphs(paid, edges=("payer", "payee", "how"))) == {("x", "cash", "y")}


@pytest.mark.parametrize("content", ["1,2,5\n2,3,1\n3,1,5\n1,4,1\n", "ann,lumo\nbo,oxa\ncy,oxa\noxa,tarn\n"])
def test_an_edge_list_that_could_be_something_else_needs_the_option(file, content):
    with pytest.raises(KgalignError, match="--table-kind"):
        read_graphs(file("a.csv", content))
    facts = facts_of(read_graphs(file("a.csv", content), kind="edges"))
    assert facts == {(line.split(",")[0], "a", line.split(",")[1]) for line in content.splitlines()}


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        (",customer_id,name\n0,7,Ann\n1,8,Bo\n", ["7", "8"]),
        ("customer_id,order_no,item,count\n1,A1,Lamp,3\n1,A2,Lamp,3\n", ["A1", "A2"]),
        ("id,name,size\n--,----,----\n1,Ann,2\nSubtotal,,2\n2,Bo,3\nTotal,,5\nFor internal use,,\n", ["1", "2"]),
        ("name,sales\nLumo,380\nOxa,240\nTotal,260\n", ["Lumo", "Oxa", "Total"]),
        ("line1,line2,zip\nMill,Ghent,9000\nKiln,Kiel,24103\n", ["Kiln", "Mill"]),
    ],
)
def test_the_entities_are_the_rows_of_data_under_their_real_ids(file, content, ids):
    assert list(names_of(read_graphs(file("a.csv", content)))) == ids


def test_triples_whose_relation_comes_last_need_the_option(file):
    path = file("a.tsv", "ann\tbo\tknows\nbo\tcy\tknows\ncy\tbo\tknows\n")
    with pytest.raises(KgalignError, match="--table-kind"):
        read_graphs(path)
    assert ("ann", "knows", "bo") in facts_of(read_graphs(path, kind="edges"))


def test_a_title_names_the_rows_of_a_kind_that_has_no_name(file):
    assert names_of(read_graphs(file("a.csv", "id,name,title\n1,Ann,\n2,,Moths\n"))) == {"1": "Ann", "2": "Moths"}


def test_entities_without_a_header_are_not_taken_for_triples(file):
    with pytest.raises(KgalignError, match="line 1: this looks like data"):
        read_graphs(file("a.csv", "1,Ann,Ghent\n2,Bo,Ghent\n3,Cy,Oslo\n4,Di,Kiel\n"))


def test_edges_keep_their_properties_whatever_the_order_of_their_rows(file):
    rows = ["x,y,Works At,2009,cook", "x,y,Works At,2016,", "y,z,owns,,"]
    first, second = (
        read_graphs(file("a.csv", "\n".join(["source,target,type,since,as", *own]))) for own in (rows, rows[::-1])
    )
    assert facts_of(first) == {("x", "Works At", "y"), ("y", "owns", "z")}
    by_edge = first.details.fact_properties.groupby("edge")["value"].agg(frozenset)
    assert set(by_edge) == {frozenset(["2009", "cook"]), frozenset(["2016"])}
    assert edge_properties_of(first) == edge_properties_of(second)
    assert value_types_of(first) == {("fact", "since"): "integer"}


def test_kgtk_literals_are_values(file):
    rows = "node1\tlabel\tnode2\nQ1\tlabel\t'Ann'@en\nQ1\tP5\t^1969-05-05T00:00:00Z/11\nQ1\tP7\tQ2\n"
    dataset = read_graphs(file("a.tsv", rows))
    assert (names_of(dataset), facts_of(dataset)) == ({"Q1": "Ann", "Q2": ""}, {("Q1", "P7", "Q2")})
    assert values_of(dataset) == {("Q1", "P5", "1969-05-05T00:00:00Z")}


def test_each_attribute_has_the_type_that_its_values_spell(file):
    rows = ["id;count;size;zip;born;seen;open;phone", "1;3;2,5;01067;25.02.1973;2031-05-01T10:00;true;+4930123"]
    dataset = read_graphs(file("a.csv", "\n".join([*rows, "2;n/a;-4;20095;01.03.1980;2031-05-02;FALSE;+4930456"])))
    types = {"count": "integer", "size": "float", "born": "date", "seen": "datetime", "open": "boolean"}
    assert value_types_of(dataset) == {("entity", attribute): kind for attribute, kind in types.items()}


@pytest.mark.parametrize(
    ("header", "row", "name"),
    [
        ("title,first_name,last_name", "Cook,Ann,Voll", "Ann Voll"),
        ("Surname,Middle Name,Given Name", "Voll,B.,Ann", "Ann B. Voll"),
        ("Vorname,Name", "Ann,Voll", "Ann Voll"),
        ("name,surname", "Ann,Voll", "Ann Voll"),
        ("name,surname", "Ann Voll,Voll", "Ann Voll"),
        ("first_name,last_name,full_name", "Ann,Voll,Dr Ann Voll", "Dr Ann Voll"),
        ("name,family", "Oak,Fagaceae", "Oak"),
        ("title,first,last", "Moths,12,19", "Moths"),
        ("name,family_name", "Wolf,Canidae", "Wolf"),
        ("first,last,title", "Ann,Voll,Cook", "Ann Voll"),
        ("name,first,last", "Night boat,Oslo,Kiel", "Night boat"),
    ],
)
def test_a_name_may_be_several_columns(file, header, row, name):
    assert names_of(read_graphs(file("a.csv", f"id,{header}\n1,{row}\n"))) == {"1": name}


def test_the_parts_of_a_name_can_be_stated_and_stay_values(file):
    dataset = read_graphs(file("a.csv", "id,make,model,type\n1,Lumo,X2,Lamp\n2,,Y9,Desk Fan\n"), name=("make", "model"))
    assert names_of(dataset) == {"1": "Lumo X2", "2": "Y9"}
    assert types_of(dataset) == {("1", "Lamp"), ("2", "Desk Fan")}
    assert {attribute for _, attribute, _ in values_of(dataset)} == {"make", "model", "type", TYPE}


def test_the_rows_of_one_id_give_it_all_their_names(file):
    dataset = read_graphs(file("a.csv", "firm_id,name,town\n4,Lumo Ltd,Ghent\n4,LUMO Limited,Gent\n5,Oxa,Kiel\n"))
    assert names_of(dataset) == {"4": "LUMO Limited", "5": "Oxa"}
    assert values_of(dataset) >= {("4", OTHER_NAME, "Lumo Ltd"), ("4", "town", "Ghent"), ("4", "town", "Gent")}


def test_rows_that_only_share_an_employer_do_not_become_one_entity(file):
    path = file("a.csv", "firm_id,name,town\n4,Ann Voll,Ghent\n4,Bo Irk,Ghent\n5,Cy Lund,Kiel\n")
    with pytest.raises(KgalignError, match=r"line 3: the id '4' has another name on line 2; .*--id-column"):
        read_graphs(path)
    assert len(read_graphs(path, id="firm_id").entities) == 2
    assert list(names_of(read_graphs(path, id=("firm_id", "name")))) == ["4|Ann Voll", "4|Bo Irk", "5|Cy Lund"]


def test_a_repeated_heading_gives_several_values_unless_it_is_the_id_or_the_name(file):
    dataset = read_graphs(file("a.csv", "id,name,mail,Mail\n1,Ann,a@x,a@y\n2,Bo,,b@y\n"))
    assert values_of(dataset) == {("1", "mail", "a@x"), ("1", "mail", "a@y"), ("2", "mail", "b@y")}
    for column in ("id", "name"):
        with pytest.raises(KgalignError, match=f"line 1: two columns are named {column}"):
            read_graphs(file("a.csv", f"id,name,{column}\n1,Ann,Lumo\n"))


def test_the_separator_is_not_taken_from_inside_quoted_cells(file):
    note = "paid; late; twice\nrang; left word; waiting\nwrote, then rang, again"
    dataset = read_graphs(file("a.csv", f'sku,maker,note\nA1,Lumo,"{note}"\nB2,Oxa,"{note}"\n'))
    assert values_of(dataset) >= {("A1", "note", note), ("B2", "note", note)}


def test_rows_whose_empty_last_cells_are_left_out_are_read_where_no_value_can_have_moved(file):
    clean = "id,name,town,phone\n1,Ann,Ghent,555 01\n2,Bo,Kiel,\n3,Cy,Oslo,\n"
    trimmed = read_graphs(file("a.csv", clean.replace(",\n", "\n")))
    assert trimmed.fingerprint() == read_graphs(file("b.csv", clean)).fingerprint()


def test_marks_of_missing_values_are_no_values(file):
    dataset = read_graphs(file("a.csv", "id,name,town\n1,#N/A,\\N\n2,NULL,#REF!\n3,Cy,NA\n"))
    assert (names_of(dataset), values_of(dataset)) == ({"1": "", "2": "", "3": "Cy"}, {("3", "town", "NA")})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,name,town,land\n1,Ann,Ghent,Belgium\n2,Bo,Norway\n3,Cy,Norway\n", "line 3: 3 columns.*too short"),
        ("a.tsv", "id\tname\ttown\n1\tAnn\tGhent\nExported in May\n", "line 3: 1 column.*too short"),
        ("a.csv", 'id;name;size\n1;Mat;9\n2;"Big mat;12\n3;Rod;4\n4;Tube 3";7\n', "line 3: a quote opens here"),
        ("a.csv.gz", gzip.compress(b"id,name\n" + b"1,a\n" * 2**24), "expands past the limit"),
        ("a.nt.gz", gzip.compress(b"\n" * 2**26), "expands past the limit"),
    ],
    ids=["short rows", "a footer", "stray quotes", "a compressed table", "compressed RDF"],
)
def test_a_damaged_table_is_refused_with_its_line(file, name, content, message):
    with pytest.raises(KgalignError, match=message):
        read_graphs(file(name, content))
