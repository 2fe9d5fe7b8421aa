import csv
import uuid

import neo4j
import pytest
from helpers import QUICK
from registers import people

import kgalign
from kgalign.api.dataset import OpenDataset
from kgalign.graphdb.property_values import typed_texts
from kgalign.graphdb.source_nodes import read_keys, read_nodes

ALL = """MATCH (n) WHERE n.mark = $mark OPTIONAL MATCH (n)-[e]->(m)
RETURN elementId(n), labels(n), properties(n), type(e), properties(e), elementId(m)
ORDER BY elementId(n), elementId(e)"""
COPIES = """MATCH (x {mark: $mark})-[:PREDICTED_SAME_AS {kgalign: true, dataset: $name}]-(y)
WHERE x.id IS NOT NULL RETURN x.id, y.ID"""


@pytest.fixture
def mark(cypher):
    yield (mark := uuid.uuid4().hex)
    cypher("MATCH (n {mark: $mark}) DETACH DELETE n", mark=mark)


@pytest.fixture
def nodes(cypher, mark, tmp_path):
    """Two registers under labels that need quoting, with an edge of the user's own that has kgalign's type."""
    a, b, same = people(tmp_path, size=60, shared=40, names=False)
    labels = {"a": f"Our `people` $x {mark}", "b": f"Their') DELETE n //{mark}"}
    for label, path, separator in zip(labels.values(), (a, b), ",;", strict=True):
        rows = list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter=separator))
        cypher("UNWIND $rows AS row CREATE (n:$($label) {mark: $mark}) SET n += row", rows=rows, label=label, mark=mark)
    cypher(
        "MATCH (x {mark: $mark, id: '1'}), (y {mark: $mark, ID: '1'}) CREATE (x)-[:PREDICTED_SAME_AS]->(y)", mark=mark
    )
    return {graph: f"neo4j:{label}" for graph, label in labels.items()}, same


def test_own_nodes_get_edges_only_on_request_and_lose_exactly_those(server, cypher, mark, nodes, name, other_name):
    (graphs, same), before = nodes, cypher(ALL, mark=mark)
    for dataset in (name, other_name):
        kgalign.ingest(name=dataset, graphs=graphs, server=server)
        kgalign.train(dataset, QUICK, server=server)
        kgalign.writeback(dataset, server=server)
    assert cypher(ALL, mark=mark) == before

    for dataset in (name, name, other_name):
        written = kgalign.writeback(dataset, own_nodes=True, server=server)
    copies = cypher(COPIES, mark=mark, name=name)
    assert len(copies) == written.own_nodes == written.entity_links
    assert len(set(copies) & same) > 0.9 * max(len(copies), len(same))
    assert not kgalign.ingest(name=name, graphs=graphs, server=server).changed

    kgalign.drop(name, server=server)
    assert (cypher(COPIES, mark=mark, name=name), len(cypher(COPIES, mark=mark, name=other_name))) == ([], len(copies))
    kgalign.ingest(name=other_name, graphs={"a": graphs["a"]}, replace=True, server=server)
    assert cypher(ALL, mark=mark) == before


def test_a_link_that_is_rejected_during_a_writeback_gets_no_edge(server, cypher, mark, nodes, name, monkeypatch):
    kgalign.ingest(name=name, graphs=nodes[0], server=server)
    kgalign.train(name, QUICK, server=server)
    kgalign.writeback(name, own_nodes=True, server=server)
    (ours, theirs), *rest = sorted(cypher(COPIES, mark=mark, name=name))
    predictions = OpenDataset.predictions

    def overtaken(*arguments):
        monkeypatch.setattr(OpenDataset, "predictions", predictions)
        with kgalign.review(name, server=server) as review:
            review.decide(f"a:{ours}", f"b:{theirs}", "reject")
        return predictions(*arguments)

    monkeypatch.setattr(OpenDataset, "predictions", overtaken)
    written = kgalign.writeback(name, own_nodes=True, server=server)
    assert (sorted(cypher(COPIES, mark=mark, name=name)), written.entity_links) == (rest, len(rest))


def test_an_edge_goes_to_the_node_that_has_the_key_now(server, cypher, mark, nodes, name):
    kgalign.ingest(name=name, graphs=nodes[0], server=server)
    kgalign.train(name, QUICK, server=server)
    kgalign.writeback(name, own_nodes=True, server=server)
    (gone, _), *rest = sorted(cypher(COPIES, mark=mark, name=name))
    cypher("MATCH (n {mark: $mark, id: $id}) SET n.id = 'other'", mark=mark, id=gone)
    kgalign.writeback(name, own_nodes=True, server=server)
    assert sorted(cypher(COPIES, mark=mark, name=name)) == rest


def test_several_labels_typed_properties_and_edges_are_read(server, cypher, mark, name):
    made = """CREATE (:$($p) {mark: $mark, id: 1, name: 'Al', born: date('1940-04-25'), tags: ['x', 'y'], v: $vector})
    -[:ACTED_IN]->(f:$($f) {mark: $mark, id: 1, title: 'Heat'})-[:SHOWN_AT]->(:Other {mark: $mark})"""
    cypher(made, p=f"P{mark}", f=f"F{mark}", mark=mark, vector=[0.5] * 300)
    done = kgalign.ingest(name=name, graphs={"a": [f"neo4j:P{mark}", f"neo4j:F{mark}"]}, server=server)
    read = "MATCH (x {dataset: $name})-[f:FACT]->(y) RETURN x.id, x.name, f.name, y.id, y.name, x.values"
    ((*fact, values),) = cypher(read, name=name)
    assert fact == [f"P{mark}:1", "Al", "ACTED IN", f"F{mark}:1", "Heat"]
    assert set(values) == {"1940-04-25", "x", "y", mark, f"P{mark}"}
    assert done.graphs["entities"].tolist() == [2]


@pytest.mark.parametrize(
    ("label", "key", "message"),
    [
        ("{}x", None, "no node at .* has the label"),
        ("{},Person", None, "repeat the option: --graph"),
        ("KgaEntity", None, "no label of your own"),
        ("KgaJournal", None, "no label of your own"),
        ("{}", None, "two nodes have the id '1'"),
        ("{}", "code", "not every node has exactly one code"),
        ("{}", "sku", "has no column or property 'sku'"),
    ],
)
def test_nodes_without_a_key_are_refused(server, cypher, mark, name, label, key, message):
    cypher("CREATE (:$($mark) {mark: $mark, id: 1, code: 1}), (:$($mark) {mark: $mark, id: '1'})", mark=mark)
    with pytest.raises(kgalign.KgalignError, match=message):
        graphs, columns = {"a": "neo4j:" + label.format(mark)}, {"a": kgalign.Columns(id=key)}
        kgalign.ingest(name=name, graphs=graphs, columns=columns, server=server)


def db_hits(plan):
    return plan["dbHits"] + sum(map(db_hits, plan.get("children", [])))


def test_reading_labels_costs_the_same_however_many_other_nodes_there_are(database, cypher, mark, monkeypatch):
    made = "UNWIND range(1, 20) AS n CREATE (:$($p) {mark: $mark, id: n})-[:IN]->(:$($q) {mark: $mark, id: n})"
    cypher(made, p=f"P{mark}", q=f"Q{mark}", mark=mark)
    sent, run = [], neo4j.Transaction.run

    def recorded(transaction, text, parameters):
        sent.append((text, parameters))
        return run(transaction, text, parameters)

    def cost():
        profile = database._driver.execute_query
        found = [profile(f"PROFILE {text}", given, database_=database.server.database) for text, given in sent]
        return sum(db_hits(result.summary.profile) for result in found)

    with monkeypatch.context() as patch:
        patch.setattr(neo4j.Transaction, "run", recorded)
        assert len(read_nodes(database, [f"P{mark}", f"Q{mark}"]).edges) == 20
        assert len(read_keys(database, f"P{mark}", "id")) == 20
    before = cost()
    cypher("UNWIND range(1, 2000) AS n CREATE (:Other {mark: $mark})-[:IN]->(:Other {mark: $mark})", mark=mark)
    assert 0 < cost() == before < 2000


def test_a_label_is_text_whatever_it_holds(database, cypher, mark):
    texts = [
        "`",
        "``",
        r"\u0060",
        r"\\u0060",
        r"\u005Cu0060",
        r"\uuu0060",
        "\\",
        "\\`",
        r"C:\users",
        "\n// é😀",
        "$($label)",
    ]
    texts += [f"{tick}) RETURN 1, [], [] //" for tick in ("`", r"\u0060")]
    labels = [mark + text for text in texts]
    made = "UNWIND $labels AS label CREATE (n:$(label) {mark: $mark, id: label})-[:IS]->(n)"
    cypher(made, labels=labels, mark=mark)
    found = read_nodes(database, labels)
    assert found.labels["chosen"].tolist() == found.labels["label"].tolist() == sorted(labels)
    assert len(found.edges) == len(labels)
    assert [key for label in labels for _, key in read_keys(database, label, "id")] == labels


def test_a_node_with_two_of_the_labels_is_read_once(database, cypher, mark):
    made = "CREATE (x:$($p):$($q) {mark: $mark})-[:TO]->(:$($q) {mark: $mark})-[:BACK]->(x)"
    cypher(made, p=f"P{mark}", q=f"Q{mark}", mark=mark)
    found = read_nodes(database, [f"Q{mark}", f"P{mark}"])
    assert found.labels.drop_duplicates("node")["chosen"].tolist() == [f"P{mark}", f"Q{mark}"]
    assert (len(found.labels), len(found.properties), sorted(found.edges["type"])) == (3, 2, ["BACK", "TO"])


def test_values_keep_their_text_and_type_and_embeddings_are_left_out(database, cypher, mark):
    expected = {
        "date('1940-04-25')": ("1940-04-25", "date"),
        "[date('1940-04-26')]": ("1940-04-26", "date"),
        "datetime('2020-01-02T03:04:05.123456789+01:00')": ("2020-01-02T03:04:05.123456789+01:00", "datetime"),
        "localdatetime('2020-01-02T03:04')": ("2020-01-02T03:04:00.000000000", "datetime"),
        "localtime('03:04')": ("03:04:00.000000000", "text"),
        "duration('P1Y2M3DT4.5S')": ("P1Y2M3DT4.5S", "text"),
        "point({latitude: 52.5, longitude: 13.4})": ("WGS84Point(13.4, 52.5)", "text"),
        "point({x: 1, y: 2, z: 3})": ("CartesianPoint(1.0, 2.0, 3.0)", "text"),
        "true": ("true", "boolean"),
        "7": ("7", "integer"),
        "[0.5]": ("0.5", "float"),
    }
    values = ", ".join(f"`{value}`: {value}" for value in [*expected, "$embedding", "$bytes"])
    made = f"CREATE (n:$($mark) {{mark: $mark, {values}}})-[:IS {{{values}}}]->(n)"
    cypher(made, mark=mark, embedding=[0.5] * 17, bytes=b"abc")
    found = read_nodes(database, [mark])
    for table in (found.properties, found.edge_properties):
        rows = table[table["property"] != "mark"]
        assert {row.property: (row.value, row.type) for row in rows.itertuples()} == expected


def test_a_vector_is_left_out():
    """The tests' server cannot store one, so this takes what the installed driver makes of a vector."""
    if neo4j.__version__.startswith("5."):
        vector = {"originalType": "VECTOR(2, FLOAT32)", "reason": "UNKNOWN_TYPE"}
    else:
        from neo4j.vector import Vector

        vector = Vector([0.5, 1.0], "f32")
    assert typed_texts(vector) == []


def test_edges_between_own_nodes_follow_an_update(named, cypher, mark, nodes, name):
    graphs, _ = nodes
    kgalign.ingest(name=name, graphs=graphs)
    kgalign.train(name, QUICK)
    kgalign.writeback(name, own_nodes=True)
    before = set(cypher(COPIES, mark=mark, name=name))
    ours, theirs = min(before)
    cypher("MATCH (x {mark: $mark, id: $id}) SET x.id = 'another'", mark=mark, id=ours)
    assert kgalign.update(name, graphs).deleted_entities == 1
    assert set(cypher(COPIES, mark=mark, name=name)) == before - {(ours, theirs)} | {("another", theirs)}
