"""Workbooks, Parquet, JSON, GraphML, and the files of particular programs."""

import datetime
import json
import socket

import networkx
import pandas as pd
import pytest
from helpers import edge_properties_of, facts_of, names_of, types_of, value_types_of, values_of
from openpyxl import Workbook
from registers import read_graphs

from kgalign.data.errors import KgalignError


@pytest.fixture
def workbook(tmp_path):
    def save(rows, **formats):
        sheet = (book := Workbook()).active
        for row in rows:
            sheet.append(row)
        for place, number_format in formats.items():
            sheet[place].number_format = number_format
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


def test_a_workbooks_codes_are_read_as_shown_and_its_errors_as_missing(workbook):
    rows = [["id", "name", "phone", "price"], [7, "#N/A", 5550123, 1200], [123456, "Bo", "#DIV/0!", 3]]
    dataset = read_graphs(workbook(rows, A2='"C"0000', A3='"C"0000', C2="000\\-0000", D2="#,##0.00", D3="0.00"))
    assert names_of(dataset) == {"C0007": "", "C123456": "Bo"}
    assert values_of(dataset) == {("C0007", "phone", "555-0123"), ("C0007", "price", "1200"), ("C123456", "price", "3")}


def test_formulas_with_no_stored_value_are_refused_unless_they_are_totals(workbook):
    rows = [["id", "name", "size"], [1, "Ann", 2], [2, "Bo", 3]]
    assert len(read_graphs(workbook([*rows, ["Total", None, "=SUM(C2:C3)"]])).entities) == 2
    with pytest.raises(KgalignError, match="line 4: the formulas in the column name have no stored value"):
        read_graphs(workbook([*rows, [3, "=B2&B3", 4]]))


RECORDS = [
    {"id": 1, "name": "Ann", "zip": "20095", "size": 2.5, "boss": 2, "tags": ["x", "y"], "home": {"town": "Ghent"}},
    {"id": 2, "name": "Bo", "zip": None, "size": 3.0, "boss": None, "tags": [], "home": {"town": None}},
]


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl", "a.ndjson.gz"])
def test_typed_tables_keep_their_types_lists_and_nested_fields(tmp_path, name):
    frame, path = pd.DataFrame(RECORDS).assign(vector=[[0.25] * 64] * 2), tmp_path / name
    if name == "a.parquet":
        frame.set_index("id").to_parquet(path)
    else:
        frame.to_json(path, orient="records", lines=True)
    dataset = read_graphs(path)
    assert (names_of(dataset), facts_of(dataset)) == ({"1": "Ann", "2": "Bo"}, {("1", "boss", "2")})
    of_ann = {("zip", "20095"), ("size", "2.5"), ("tags", "x"), ("tags", "y"), ("home.town", "Ghent")}
    assert values_of(dataset) == {("1", *value) for value in of_ann} | {("2", "size", "3")}
    assert value_types_of(dataset) == {("entity", "size"): "float"}


def test_parquet_holds_dates_and_edges_too(tmp_path):
    pd.DataFrame({"src": [1], "dst": [2], "on": [datetime.date(2031, 5, 1)]}).to_parquet(
        path := tmp_path / "met.parquet"
    )
    dataset = read_graphs(path)
    assert edge_properties_of(dataset) == {("1", "2", 0, "on", "2031-05-01")}
    assert (facts_of(dataset), value_types_of(dataset)) == ({("1", "met", "2")}, {("fact", "on"): "date"})


@pytest.mark.parametrize("context", [{"@vocab": "http://schema.org/"}, "https://schema.org"])
def test_json_ld_is_rdf(file, context):
    ann = {
        "@id": "urn:x:1",
        "@type": "Person",
        "name": "Ann",
        "height": 170,
        "weight": float("nan"),
        "worksFor": {"@id": "urn:x:2", "name": "Lumo"},
    }
    dataset = read_graphs(file("a.jsonld", json.dumps({"@context": context, **ann})))
    assert names_of(dataset) == {"urn:x:1": "Ann", "urn:x:2": "Lumo"}
    assert facts_of(dataset) == {("urn:x:1", "http://schema.org/worksFor", "urn:x:2")}
    assert value_types_of(dataset) == {("entity", "http://schema.org/height"): "integer"}


def test_json_ld_fetches_no_context(file):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/context"
        for context in (url, [{}, url], {"@import": url}, {"p": {"@id": "urn:p", "@context": url}}):
            with pytest.raises(KgalignError, match=f"its @context is at {url}, and kgalign fetches nothing"):
                read_graphs(file("a.jsonld", json.dumps({"@context": context, "@id": "urn:x:1", "p": {}})))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_graphml_has_nodes_edges_and_their_properties(tmp_path):
    graph = networkx.MultiDiGraph()
    graph.add_node("n0", label="Lumo", type="Firm", id="K-7")
    graph.add_node("n1", label="Ann", type="Person", height=1.7)
    graph.add_edge("n1", "n0", label="WORKS_AT", since=2009)
    graph.add_edge("n0", "n1")
    networkx.write_graphml(graph, path := tmp_path / "a.graphml")
    path.write_text(path.read_text().replace('"directed"', '"undirected"'))
    dataset = read_graphs(path)
    assert (names_of(dataset), types_of(dataset)) == ({"n0": "Lumo", "n1": "Ann"}, {("n0", "Firm"), ("n1", "Person")})
    assert facts_of(dataset) == {("n1", "WORKS_AT", "n0"), ("n0", "related to", "n1")}
    assert ("n0", "id", "K-7") in values_of(dataset)
    assert edge_properties_of(dataset) == {("n1", "n0", 0, "since", "2009")}
    assert value_types_of(dataset) == {("entity", "height"): "float", ("fact", "since"): "integer"}


def test_a_graphrag_folder_gives_its_entities_and_relationships_alone(tmp_path):
    def save(name, **columns):
        own = {"id": [f"{name}-0", f"{name}-1"], "human_readable_id": [0, 1], "text_unit_ids": [["t1"], ["t1", "t2"]]}
        pd.DataFrame(own | columns).to_parquet(tmp_path / f"{name}.parquet")

    save(
        "entities", title=["3M", "ANN VOLL"], type=["ORGANIZATION", "PERSON"], description=["A firm", ""], degree=[1, 2]
    )
    save(
        "relationships",
        source=["ANN VOLL"] * 2,
        target=["3M", "K2"],
        description=["Works there", ""],
        weight=[8.0, 1.0],
    )
    save("communities", title=["Community 0", "Community 1"])
    save("text_units", text=["Some text", "More"])
    dataset = read_graphs(tmp_path)
    assert names_of(dataset) == {name: name for name in ("3M", "ANN VOLL", "K2")}
    assert facts_of(dataset) == {("ANN VOLL", "related to", end) for end in ("3M", "K2")}
    assert {value for *_, value in values_of(dataset)} == {"A firm", "ORGANIZATION", "PERSON"}
    assert types_of(dataset) == {("3M", "ORGANIZATION"), ("ANN VOLL", "PERSON")}
    assert ("ANN VOLL", "3M", 0, "description", "Works there") in edge_properties_of(dataset)


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_lightrag_folder_gives_its_graph(tmp_path, quote):
    def said(*texts):
        return "<SEP>".join(f"{quote}{text}{quote}" for text in texts)

    graph, own = networkx.Graph(), {"source_id": "chunk-1<SEP>chunk-2", "file_path": "a.txt", "created_at": 1}
    graph.add_node(said("3M"), entity_type=said("organization"), description=said("A firm", "Makes tape"), **own)
    graph.add_node(said("Ann"), entity_type=said("UNKNOWN"), description="", **own)
    graph.add_edge(said("3M"), said("Ann"), weight=2.0, keywords=said("work"), **own)
    networkx.write_graphml(graph, tmp_path / "graph_chunk_entity_relation.graphml")
    (tmp_path / "book.txt").write_text("The text that it was made from")
    dataset = read_graphs(tmp_path)
    assert (names_of(dataset), facts_of(dataset)) == ({"3M": "3M", "Ann": "Ann"}, {("3M", "related to", "Ann")})
    assert {value for *_, value in values_of(dataset)} == {"organization", "A firm", "Makes tape"}
    assert edge_properties_of(dataset) == {("3M", "Ann", 0, "weight", "2.0"), ("3M", "Ann", 0, "keywords", "work")}


APOC = {
    "a.csv": '"_id","_labels","id","name","_start","_end","_type","name"\n"0",":Person:Cook","p1","Ann",,,,\n'
    '"1",":Firm","","Lumo",,,,\n,,,,"0","1","WORKS_AT","day job"\n',
    "a.jsonl": '{"type":"node","id":"0","labels":["Person","Cook"],"properties":{"id":"p1","name":"Ann"}}\n'
    '{"type":"node","id":"1","labels":["Firm"],"properties":{"name":"Lumo"}}\n{"type":"relationship","id":"0",'
    '"label":"WORKS_AT","properties":{"name":"day job"},"start":{"id":"0"},"end":{"id":"1"}}\n',
}


@pytest.mark.parametrize("name", APOC)
def test_an_export_of_apoc_has_nodes_and_relationships_in_one_file(file, name):
    dataset = read_graphs(file(name, APOC[name]))
    assert (names_of(dataset), facts_of(dataset)) == ({"0": "Ann", "1": "Lumo"}, {("0", "WORKS_AT", "1")})
    assert types_of(dataset) == {("0", "Person"), ("0", "Cook"), ("1", "Firm")}
    assert edge_properties_of(dataset) == {("0", "1", 0, "name", "day job")}


@pytest.mark.parametrize(
    "edges",
    [":START_ID,:START_ID,:END_ID,:END_ID,m:int\nA,1,B,1,40\n", ":START_ID,:END_ID,m:int\nA1,B1,40\n"],
)
def test_neo4j_admins_ids_may_be_several_columns(file, edges):
    dataset = read_graphs([file("rooms.csv", "wing:ID,door:ID,name\nA,1,Hall\nB,1,Lab\n"), file("near.csv", edges)])
    assert (names_of(dataset), facts_of(dataset)) == ({"A|1": "Hall", "B|1": "Lab"}, {("A|1", "near", "B|1")})
    assert edge_properties_of(dataset) == {("A|1", "B|1", 0, "m", "40")}
    assert value_types_of(dataset)["fact", "m"] == "integer"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"id": 1}\n\n{"id": 2,}\n', "line 3: not JSON"),
        ("a.jsonl", '{"id": 1}\n[2]\n', "line 2: expected one JSON object"),
        ("a.jsonl", '{"id": 1}\n{"id": [2, 3]}\n', "line 2: several values in the column id"),
        ("a.jsonl", "", "no rows"),
        ("a.jsonld", '{\n"@id": }', "line 2: not JSON"),
        ("a.jsonld", "[" * 5000, "JSON"),
        ("a.parquet", "id,name\n", "not a Parquet file"),
        ("a.graphml", "<graphml>\n<graph>", "line 2: not XML"),
        ("a.graphml", "<html/>", "exactly one <graph>"),
        ("a.graphml", '<graphml><graph><node id="a"><data key="k">1</data></node></graph></graphml>', "no key k"),
    ],
    ids=range(10),
)
def test_what_cannot_be_read_is_refused_with_its_cause(file, name, content, message):
    with pytest.raises(KgalignError, match=message):
        read_graphs(file(name, content))


def test_a_folder_of_partitions_is_one_table(tmp_path):
    towns = pd.DataFrame({"id": [1, 2], "name": "Springfield", "land": "US", "state": ["IL", "MA"]})
    towns.to_parquet(tmp_path / "towns", partition_cols=["land", "state"])
    dataset = read_graphs(tmp_path / "towns")
    assert values_of(dataset) == {("1", "land", "US"), ("2", "land", "US"), ("1", "state", "IL"), ("2", "state", "MA")}


def test_graphs_within_graphml_nodes_are_read(file):
    inner = '<graph><node id="b"><graph><node id="c"/></graph></node><edge source="b" target="c"/></graph>'
    dataset = read_graphs(file("a.graphml", f'<graphml><graph><node id="a">{inner}</node></graph></graphml>'))
    assert (list(names_of(dataset)), facts_of(dataset)) == (["a", "b", "c"], {("b", "related to", "c")})
