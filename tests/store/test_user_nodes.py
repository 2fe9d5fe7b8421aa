import csv
import uuid

import pytest
from helpers import QUICK
from registers import people

import kgalign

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
        ("KgaEntity", None, "no label of your own"),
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
