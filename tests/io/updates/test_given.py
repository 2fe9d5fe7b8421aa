"""What the rows, triples and nodes of an update change."""

import networkx as nx
import pandas as pd
import pytest
from update_sources import changes_for, described, rows

import kgalign
from kgalign import Columns, KgalignError
from kgalign.api.update_sources import find_changes
from kgalign.data.rules.headings import HEADINGS_BY_GRAPH
from kgalign.data.table_shapes import TableShape
from kgalign.data.vocabulary import OTHER_NAME, TYPE
from kgalign.graphdb import headers
from kgalign.io.tables.frames import table_of_frame
from kgalign.io.updates.matching import matching_shape

ADA = {("first_name", "Ada"), ("last_name", "Byron"), ("city", "London"), ("age", "36"), (OTHER_NAME, "Countess")}
A = "http://a.org/"


def test_a_row_replaces_only_its_columns_and_the_name_is_joined_again(changes, file):
    found = changes(graphs={"people": file("late.csv", "CITY;Last Name;Id;pet\n;Lovelace;1;cat\n")})
    values = ADA - {("last_name", "Byron"), ("city", "London")} | {("last_name", "Lovelace"), ("pet", "cat")}
    assert described(found) == {"1": ("Ada Lovelace", values)}
    assert (found.added_count, found.changed_count) == (0, 1)
    assert "pet" in found.headings["people"].tables[0].columns


def test_a_record_changes_only_its_own_fields_and_a_null_removes(changes, file):
    late = file("late.jsonl", '{"id": 1, "City": null}\n{"id": 2, "last_name": "Kay", "alias": []}\n')
    alan = {("first_name", "Alan"), ("last_name", "Kay"), ("city", "Leeds"), ("age", "41")}
    expected = {"1": ("Ada Byron", ADA - {("city", "London")}), "2": ("Alan Kay", alan)}
    assert described(changes(graphs={"people": late})) == expected
    frame = pd.DataFrame({"id": [1], "city": [None]})
    assert described(changes(graphs={"people": frame})) == {"1": expected["1"]}
    staff = [{"id": 2, "desk": "z"}, {"id": 3, "manager_id": None}]
    assert rows(changes(graphs={"firms": {"staff": staff}}).deleted_facts) == {
        ("firms", "staff:3", "manager_id", "staff:1")
    }


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"id": 1, "name": "Ada King"}, "the names of people are in first_name, last_name"),
        ({"id": 77, "title": "Kettle", "price": 20}, "shares neither an entity nor a column"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(changes, record, cause):
    with pytest.raises(KgalignError, match=cause):
        changes(graphs={"people": [record]})


def test_a_name_keeps_its_parts_as_values_when_one_is_empty_in_all_rows(changes):
    found = changes(graphs={"people": pd.DataFrame({"id": [3], "first_name": [None], "last_name": ["Plato"]})})
    assert described(found) == {"3": ("Plato", {("last_name", "Plato")})}


def test_further_names_are_replaced_and_types_widen(changes):
    found = changes(graphs={"people": [{"id": 1, "alias": "AAL; Enchantress", "age": 36.5, "born": 1815}]})
    assert {text for own, text in described(found)["1"][1] if own == OTHER_NAME} == {"AAL", "Enchantress"}
    assert {("people", "entity", "age", "float"), ("people", "entity", "born", "integer")} <= rows(found.value_types)


def test_rows_of_id_attribute_and_value_mean_what_the_columns_mean(changes, file):
    found = changes(graphs={"people": file("fix.csv", "id,attribute,value\n1,last_name,King\n1,city,\n")})
    values = ADA - {("last_name", "Byron"), ("city", "London")} | {("last_name", "King")}
    assert described(found) == {"1": ("Ada King", values)}


def test_stated_columns_stand_for_the_remembered_ones(changes, file):
    late = file("staff.csv", "number,called\n3,Cy Wolf\n")
    found = changes(graphs={"firms": late}, columns={"firms": Columns(id="number", name="called")})
    assert described(found) == {"staff:3": ("Cy Wolf", {("desk", "c"), (TYPE, "staff")})}
    with pytest.raises(KgalignError, match=r"names of people are from first_name \+ last_name"):
        changes(graphs={"people": [{"id": 1, "called": "Ada"}]}, columns={"people": Columns(name="called")})


def test_a_foreign_key_replaces_its_facts_and_finds_stored_entities(changes, file):
    found = changes(graphs={"firms": file("late.csv", "id,company_code,manager_id\n2,BLT,0\n3,BLT,2.0\n")})
    assert found.entities.empty
    assert {own[1:] for own in rows(found.added_facts)} == {
        ("staff:2", "company_code", "companies:2"),
        ("staff:3", "manager_id", "staff:2"),
    }
    assert {own[1:] for own in rows(found.deleted_facts)} == {
        ("staff:2", "company_code", "companies:1"),
        ("staff:2", "manager_id", "staff:1"),
        ("staff:3", "manager_id", "staff:1"),
    }


def test_a_frame_is_placed_by_its_columns_whatever_its_graph_is_called():
    shapes = [
        TableShape(name=name, space=name, key=("id",), columns=("id", own))
        for name, own in [("people", "age"), ("firms", "vat")]
    ]
    frame = pd.DataFrame({"id": [1], "vat": ["x"]})
    assert matching_shape(table_of_frame(frame, "people"), shapes).name == "firms"
    assert matching_shape(table_of_frame(frame, "people", "graph/people"), shapes).name == "people"


def test_an_id_with_its_prefix_or_as_a_float_is_no_new_entity(changes, file):
    graphs = {"firms": file("a.csv", "id,name\ncompanies:2,Bolt\n"), "people": file("b.csv", "id,city\n2.0,Leeds\n")}
    assert changes(graphs=graphs).is_empty


def test_the_ends_of_edges_may_be_names_of_stored_entities(changes, file):
    found = changes(graphs={"firms": file("late.csv", "source,target\nCy Fox,Acme\n")})
    assert rows(found.added_facts) == {("firms", "staff:3", "visits", "companies:1")}


def test_a_new_column_may_be_a_foreign_key(changes):
    found = changes(graphs={"people": [{"id": 2, "mentor_id": 1}]})
    assert rows(found.added_facts) == {("people", "2", "mentor_id", "1")}
    assert found.entities.empty


def test_properties_replace_unless_the_table_had_parallel_edges(changes, file):
    road = file("a.csv", "source,target,km\nOslo,Hamar,128\n")
    found = changes(graphs={"roads": road, "payments": file("b.csv", "source,target,day\nann,bob,2030-01-03\n")})
    assert found.added_facts.empty
    assert sorted(found.fact_properties["value"]) == ["128", "2030-01-01", "2030-01-02", "2030-01-03"]
    assert changes(graphs={"roads": file("c.csv", "source,target\nOslo,Hamar\n")}).is_empty


def test_exported_and_plain_graphs_are_continued(changes, file):
    nodes = file("late.csv", "pid:ID(Person),name,tags:string[],:LABEL\n3,Cy,c;d,Person\n")
    roles = file("more.csv", ":START_ID(Person),:END_ID(Film),:TYPE\n3,1,ACTS\n")
    facts = file("new.tsv", "subject\trelation\tobject\nParis\tname\tFrance\n")
    found = changes(graphs={"admin": [nodes, roles], "network": nx.DiGraph([("Bob", "Cleo")]), "plain": facts})
    assert described(found) == {
        "Person:3": ("Cy", {("pid", "3"), ("tags", "c"), ("tags", "d"), (TYPE, "Person")}),
        "Cleo": ("Cleo", set()),
        "Paris": ("", set()),
        "France": ("", set()),
    }
    assert {(own[1], own[3]) for own in rows(found.added_facts)} == {
        ("Person:3", "Film:1"),
        ("Bob", "Cleo"),
        ("Paris", "France"),
    }


@pytest.mark.parametrize(
    ("graph", "text", "message"),
    [
        ("nobody", "id\n1\n", "has no graph 'nobody'"),
        ("people", "sku,price\nx1,3\n", "shares no column with people"),
        ("people", "last_name,city\nKing,Oslo\n", "has no column id"),
        ("people", "id,city\n1,Oslo\n,Rome\n", "line 3: nothing in the column id"),
        ("people", "id,first_name,last_name\n7,Al,Bo\n7,Xu,Yi\n", "has another name on line 2"),
        ("firms", "id,name\n9,Nine\n", "could continue the table companies or staff"),
        ("numbered", "name,city\nCy,Oslo\n", "only the numbers of a frame's rows"),
    ],
)
def test_a_table_that_cannot_be_placed_is_refused(changes, file, graph, text, message):
    with pytest.raises(KgalignError, match=message):
        changes(graphs={graph: file("late.csv", text)})


def test_rdf_replaces_the_values_that_it_gives_and_prefers_the_graphs_language(changes, turtle):
    found = changes(
        graphs={"a": turtle(':x :age 4; skos:altLabel "Xe" . :z rdfs:label "Zett"@de, "Zed"@en; :knows :y .')}
    )
    assert described(found) == {
        f"{A}x": ("Xena", {(f"{A}age", "4"), (OTHER_NAME, "Xe")}),
        f"{A}z": ("Zed", {("http://www.w3.org/2000/01/rdf-schema#label", "Zett")}),
    }
    assert found.deleted_facts.empty


def test_blank_nodes_are_known_by_what_they_hold(changes, turtle):
    assert changes(graphs={"a": turtle(':x :home [ :spot [ :lat 41 ]; :city "Rome" ] .')}).is_empty
    moved = changes(graphs={"a": turtle(':x :home [ :city "Oslo" ] .')})
    assert list(described(moved).values()) == [("", {(f"{A}city", "Oslo")})]
    assert (moved.added_count, len(moved.deleted), len(moved.deleted_facts)) == (1, 2, 2)


def test_same_as_and_shared_iris_become_links(changes, turtle):
    text = '<http://b.org/1> owl:sameAs :x . <http://b.org/later> rdfs:label "L"; :knows <http://b.org/1> .'
    found = changes(graphs={"b": turtle(text)})
    assert rows(found.links) == {("a", f"{A}x", "b", "http://b.org/1"), ("a", f"{A}y", "b", "http://b.org/later")}
    assert described(found) == {"http://b.org/later": ("L", set()), f"{A}y": ("Yuri", set())}
    assert rows(found.relation_links) == {("a", f"{A}knows", "b", f"{A}knows")}


def test_a_file_of_links_may_name_new_and_stored_entities(changes, file):
    links = {("people", "roads"): file("links.csv", "people,roads\n1,Oslo\n5,Hamar\n")}
    found = changes(graphs={"people": [{"id": 5, "last_name": "Nye"}]}, links=links)
    assert rows(found.links) == {("people", "1", "roads", "Oslo"), ("people", "5", "roads", "Hamar")}
    with pytest.raises(KgalignError, match="line 3: people has no entity with the id '5'"):
        changes(links=links)


def test_whole_sources_with_a_new_table_are_read_as_by_an_ingest(changes, file):
    tables = [file("people.csv", "id,name,town_id\n1,Ada,t1\n"), file("towns.csv", "id,name\nt1,Leeds\n")]
    found = changes(graphs={"people": tables}, complete=["people"])
    assert described(found) == {"1": ("Ada", {(TYPE, "people")}), "t1": ("Leeds", {(TYPE, "towns")})}
    assert rows(found.deleted) == {("people", "2")}
    with pytest.raises(KgalignError, match="shares no column"):
        changes(graphs={"people": file("x.csv", "sku,price\nx1,3\n")}, complete=["people"])
    with pytest.raises(KgalignError, match="cannot be empty"):
        changes(graphs={"people": file("y.csv", "id,city\n")}, complete=["people"])


def test_a_dataset_of_an_earlier_release_is_read_by_its_headings(database, stored, changes, file):
    header = headers.read(database, stored)
    earlier = {graph: own.model_copy(update={"tables": []}) for graph, own in header.headings_by_graph.items()}
    header.headings = HEADINGS_BY_GRAPH.dump_json(earlier).decode()
    graphs = {
        "people": file("late.csv", "id,Last_Name,City\n1,King,Oslo\n"),
        "firms": file("staff.csv", "id,name,manager_id\n4,Di Ng,2\n"),
        "roads": file("new.csv", "source,target,km\nHamar,Otta,170\n"),
    }
    found = find_changes(database, header, graphs=graphs)
    expected = changes(graphs=graphs)
    assert described(found) == described(expected)
    assert rows(found.added_facts) == rows(expected.added_facts) != set()


def test_a_label_is_always_whole(database, server, name, cypher):
    person, town = (f"{kind}{name[-8:]}" for kind in ("Person", "Town"))
    cypher(
        f"CREATE (a:{person} {{id: 1, first_name: 'Ada', last_name: 'Byron', age: 36}}), (b:{person} {{id: 2, "
        f"first_name: 'Bo', last_name: 'Ek'}}), (t:{town} {{id: 1, name: 'Leeds'}}), (u:{town} {{id: 2}}),"
        "(a)-[:IN {since: 1}]->(t), (b)-[:IN]->(t), (t)-[:HONOURS]->(a), (t)-[:NEAR]->(u)"
    )
    try:
        both = {"own": [f"neo4j:{person}", f"neo4j:{town}"]}
        kgalign.ingest(name=name, graphs=both, server=server)
        assert changes_for(database, name, graphs=both).is_empty
        assert changes_for(database, name, graphs=both, complete=["own"]).is_empty
        cypher(
            f"MATCH (b:{person} {{id: 2}}), (a:{person} {{id: 1}})-[i:IN]->(t)-[h:HONOURS]->(a), (t)-[n:NEAR]->() "
            "DETACH DELETE b, h, n REMOVE a.age, a.first_name, i.since SET t.name = 'Hull'"
        )
        found = changes_for(database, name, graphs={"own": f"neo4j:{person}"})
    finally:
        cypher(f"MATCH (n:{person}|{town}) DETACH DELETE n")
    assert described(found) == {f"{person}:1": ("Byron", {("last_name", "Byron"), (TYPE, person)})}
    assert rows(found.deleted) == {("own", f"{person}:2")}
    assert sorted(found.deleted_facts["relation"]) == ["HONOURS", "IN"]
    assert (len(found.revised_facts), len(found.fact_properties)) == (1, 0)
