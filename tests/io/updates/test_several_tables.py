"""Ids and columns in a graph whose tables have the same ids, and share attributes."""

import logging
import uuid

import pytest
from helpers import write_files
from update_sources import changes_for, described, rows

import kgalign
from kgalign import KgalignError
from kgalign.graphdb import headers, user_nodes

FILES = {
    "g/people.csv": "person_id,name,city,note\n1,Ann Lee,Oslo,a\n2,Bo Ek,Rome,b\n3,Cy Fox,Oslo,c\n",
    "g/films.csv": "film_id,title,person_id\n1,Heat,1\n2,Jaws,1\n3,Up,2\n",
    "g/roles.csv": "person_id,film_id\n1,1\n1,2\n2,2\n3,3\n",
    "g/phones.csv": "person_id,value,note\n1,555-1,home\n1,555-2,work\n2,555-3,home\n",
    "g/emails.csv": "person_id,value,kind\n1,a@x.org,private\n1,b@x.org,office\n2,c@x.org,private\n",
    "versions.csv": "id,name\n2,Two\n2.1,Later\n3.0,Three\n",
    "lines.csv": "batch,place,name\n1,1,Nut\n1,2,Bolt\n2,1,Washer\n",
}


@pytest.fixture(scope="module")
def stored(server, tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("tables"), FILES)
    name = f"test-{uuid.uuid4().hex[:8]}"
    graphs = {path.stem: path for path in folder.iterdir()}
    kgalign.ingest(name=name, graphs=graphs, columns={"lines": kgalign.Columns(id=("batch", "place"))}, server=server)
    yield name
    kgalign.drop(name, server=server)


@pytest.mark.parametrize("row", ["people:1,films:2", "1,films:2.0", "people:1,2"])
def test_a_fact_with_prefixes_is_deleted_and_its_ends_stay(changes, file, row):
    found = changes(delete={"g": file("roles.csv", f"person_id,film_id\n{row}\n")})
    assert found.deleted.empty
    assert rows(found.deleted_facts) == {("g", "people:1", "roles", "films:2")}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("phones.csv", "person_id,value\npeople:1,555-1\n", "holds values"),
        ("gone.csv", "person_id,attribute,value\npeople:1,city,Oslo\n", "holds values"),
        ("gone-people.csv", "person_id,film_id\npeople:1,films:2\n", "has the columns of"),
        ("gone.csv", "person_id,friend\npeople:1,people:2\n", "could be facts or entities"),
        ("gone.csv", "graph,person_id\nother,people:1\n", "no entity of g"),
        ("left-films.csv", "person_id\n2\n", "called after films"),
        ("people.csv", "order_id\n2\n", "order_id is not the column"),
        ("people.csv", "rank\n2\n", "rank is not the column"),
        ("gone.csv", "person_id\nfilms:2\n", "is of another table"),
    ],
)
def test_a_deletion_that_could_hit_another_entity_is_refused(changes, file, name, text, message):
    with pytest.raises(KgalignError, match=message):
        changes(delete={"g": file(name, text)})


def test_a_heading_or_a_name_says_which_table_is_meant(changes, file):
    for given in (file("gone.csv", "film_id\n2\n"), file("films.csv", "2\n9\n")):
        assert rows(changes(delete={"g": given}).deleted) == {("g", "films:2")}


def test_among_decimal_ids_a_point_zero_is_part_of_the_id(changes):
    assert rows(changes(delete={"versions": ["2.0", "3.0"]}).deleted) == {("versions", "3.0")}


def test_each_cell_may_have_a_prefix_or_a_point_zero(changes, file):
    people = file("people.csv", "person_id,city\npeople:1,Oslo\n2.0,Rome\n8,Kiel\npeople:9,Linz\n")
    films = file("films.csv", "film_id,person_id\nfilms:1,people:2\n")
    roles = file("roles.csv", "person_id,film_id\npeople:2,films:1\n8,films:1\n")
    lines = file("lines.csv", "batch,place,name\n1.0,2,Bolt\n")
    found = changes(graphs={"g": [people, films, roles], "lines": lines})
    assert set(described(found)) == {"people:8", "people:9"}
    assert {own[1:] for own in rows(found.added_facts)} == {
        ("films:1", "person_id", "people:2"),
        ("people:2", "roles", "films:1"),
        ("people:8", "roles", "films:1"),
    }


@pytest.mark.parametrize("name", ["people.csv", "phones.csv", "emails.csv"])
def test_an_unchanged_table_leaves_the_values_of_the_others(changes, file, name):
    assert changes(graphs={"g": file(name, FILES[f"g/{name}"])}).is_empty


def test_an_attribute_is_replaced_by_all_its_tables_together(changes, file):
    tables = [file("phones.csv", "person_id,value\n1,555-9\n2,555-8\n"), file("emails.csv", "person_id,value\n1,\n")]
    found = described(changes(graphs={"g": tables}))
    values = {key: {text for own, text in entity[1] if own == "value"} for key, entity in found.items()}
    assert values == {"people:1": {"555-9"}, "people:2": {"555-3", "555-8", "c@x.org"}}


def test_a_file_of_another_name_must_have_no_new_column(changes, file, caplog):
    with pytest.raises(KgalignError, match=r"not called after people.*lacks: price; if it continues"):
        changes(graphs={"g": file("products.csv", "person_id,name,price\n1,Widget,9\n")})
    with caplog.at_level(logging.INFO, "kgalign"):
        changes(graphs={"g": file("late.csv", "person_id,city\n1,Bern\n")})
    assert "late.csv continues the table people" in caplog.text


def test_rows_of_values_may_have_the_tables_own_id_heading(changes, file):
    found = changes(graphs={"g": file("fix.csv", "person_id,attribute,value\n1,city,Bern\n")})
    assert {text for own, text in described(found)["people:1"][1] if own == "city"} == {"Bern"}


def test_uncertain_links_count_from_the_stated_confidence(changes, file):
    links = {("g", "versions"): file("links.csv", "g,versions,confidence\npeople:1,2,0.6\npeople:2,2.1,0.99\n")}
    assert [len(changes(links=links, links_min_confidence=least).links) for least in (None, 0.5)] == [1, 2]


def test_whole_files_part_a_graph_from_its_nodes(database, server, name, cypher, file):
    label = f"Person{name[-8:]}"
    cypher(f"CREATE (:{label} {{id: 1, name: 'Ann Lee'}}), (:{label} {{id: 2, name: 'Bo Ek'}})")
    try:
        kgalign.ingest(name=name, graphs={"own": f"neo4j:{label}"}, server=server)
        owner = headers.read(database, name).uid
        edge = f"[:PREDICTED_SAME_AS {{kgalign: true, owner: '{owner}'}}]"
        cypher(f"MATCH (a:{label} {{id: 1}}), (b:{label} {{id: 2}}) CREATE (a)-{edge}->(b)")
        assert user_nodes.written_edges(database, headers.read(database, name))
        whole = {"own": file("own.csv", "id,name\n1,Ann Lee\n2,Bo Ek\n")}
        kgalign.update(name, whole, complete="own", server=server)
        header = headers.read(database, name)
        assert (header.origins, user_nodes.written_edges(database, header)) == ({}, [])
        assert changes_for(database, name, graphs=whole, complete=["own"]).is_empty
    finally:
        cypher(f"MATCH (n:{label}) DETACH DELETE n")
