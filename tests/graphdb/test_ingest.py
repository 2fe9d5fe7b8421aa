import random

import pandas as pd
import pytest
from helpers import TINY, overlaps_by_sets, read, tsv, write_files

import kgalign
from kgalign import KgalignError, Split
from kgalign.data.splits import hold_out
from kgalign.graphdb import batching, catalogue, reading
from kgalign.graphdb.batching import BATCH

STATE = """
MATCH (n) WHERE n.dataset STARTS WITH $name
OPTIONAL MATCH (n)-[edge]->()
RETURN elementId(n), properties(n), elementId(edge), properties(edge) ORDER BY elementId(n), elementId(edge)
"""
OTHER = TINY | {"fr/facts.tsv": "subject\trelation\tobject\n2\tr\t1\n2\tr\t3\n"}


def rows(array):
    return sorted(array.tolist())


def test_what_is_ingested_reads_back_with_the_answers_apart(database, name, folder):
    write_files(folder, {"a/attributes.tsv": tsv("id attribute value", [("x", "code", "007"), ("x", "code", "=1")])})
    split = Split(known_links=0.5, known_relation_links=0.5, split_facts=True)
    kgalign.ingest(folder, name=name, split=split, server=database.server)
    dataset, header = hold_out(read(folder), split), catalogue.require(database, name)
    graph, held_out = reading.training_graph(database, header), reading.held_out(database, header)
    pd.testing.assert_frame_equal(graph.entities[["graph", "id", "name"]], dataset.entities)
    pd.testing.assert_frame_equal(graph.attributes, dataset.attributes)
    assert rows(graph.facts) == rows(dataset.facts)
    assert (graph.entities["canon"].nunique(), graph.relations["canon"].nunique()) == (241 - 60, 8 - 2)
    for field, expected in vars(dataset.held_out).items():
        assert rows(getattr(held_out, field)) == rows(expected) != []


@pytest.mark.parametrize("statement", ["facts", "held_out_facts", "links", "held_out_links"])
def test_an_element_id_that_has_gone_to_another_node_gets_no_edge(database, cypher, name, statement):
    ((node,),) = cypher("CREATE (n:Mine {test: $name}) RETURN elementId(n)", name=name)
    row = {"start": [node], "end": [node], "relation": [0], "name": ["r"]}
    batching.Writer(database).write(f"ingest/{statement}", dataset=name, fold="test", **row)
    edges = "MATCH (n:Mine {test: $name}) WITH n, COUNT { (n)--() } AS edges DETACH DELETE n RETURN edges"
    assert cypher(edges, name=name) == [(0,)]


@pytest.mark.parametrize(("seed", "batch"), [(0, BATCH), (1, BATCH), (2, 2)])
def test_cypher_overlaps_equal_those_of_python_sets(database, cypher, name, tmp_path, monkeypatch, seed, batch):
    """With so small a batch, every entity is a hub whose facts are read and grouped in several parts."""
    monkeypatch.setattr(batching, "BATCH", batch)
    rng, files = random.Random(seed), {}
    for graph in "abc":
        facts = [(rng.randrange(8), rng.randrange(5), rng.randrange(8)) for _ in range(150)]
        files[f"{graph}/facts.tsv"] = tsv("subject relation object", facts)
    for a, b in ("ab", "bc"):
        files[f"links/{a}-{b}.tsv"] = tsv(f"{a} {b}", enumerate(rng.sample(range(8), 8)))
    split = Split(known_links=0.75, split_facts=True)
    kgalign.ingest(write_files(tmp_path, files), name=name, split=split, server=database.server)
    dataset = hold_out(read(tmp_path), split)
    graph = reading.training_graph(database, catalogue.require(database, name))
    stored = graph.overlaps
    assert rows(graph.facts) == rows(dataset.facts)
    assert len(stored) > 50
    pd.testing.assert_frame_equal(stored, overlaps_by_sets(dataset))
    sizes = cypher("MATCH (r:KgaRelation {dataset: $name}) RETURN r.key, r.size", name=name)
    assert dict(sizes) == pd.Series(dataset.facts[:, 1]).value_counts().to_dict()


def test_the_same_data_again_changes_nothing_and_other_data_needs_replace(server, cypher, name, tmp_path):
    first, second = write_files(tmp_path / "first", TINY), write_files(tmp_path / "second", OTHER)
    assert kgalign.ingest(first, name=name, server=server).changed
    before = cypher(STATE, name=name)
    assert not kgalign.ingest(first, name=name, replace=True, server=server).changed
    with pytest.raises(KgalignError, match="--replace"):
        kgalign.ingest(second, name=name, server=server)
    assert cypher(STATE, name=name) == before
    assert kgalign.ingest(second, name=name, replace=True, server=server).changed
    counted = "MATCH (e:KgaEntity {graph: 'fr'})-[:FACT]->() WHERE e.dataset STARTS WITH $name RETURN e.dataset, e.id"
    assert cypher(counted, name=name) == [(name, "2"), (name, "2")]


def test_a_bad_row_leaves_the_database_as_it_was(server, cypher, name, tmp_path):
    kgalign.ingest(write_files(tmp_path, TINY), name=name, server=server)
    before = cypher(STATE, name=name)
    write_files(tmp_path, OTHER | {"links/en-fr.tsv": "en\tfr\nparis\n"})
    with pytest.raises(KgalignError, match=r"en-fr\.tsv, line 2"):
        kgalign.ingest(tmp_path, name=name, replace=True, server=server)
    assert cypher(STATE, name=name) == before


def test_users_text_stays_text(server, cypher, name, tmp_path):
    odd, long = "a'\"`}) DELETE e //$x \\u0041", "é" * 20_000
    files = {"g`$/facts.tsv": tsv("subject relation object", [(odd, odd, long)])}
    files["g`$/entities.tsv"] = tsv("id name", [(odd, long)])
    kgalign.ingest(write_files(tmp_path, files), name=name + odd, server=server)
    found = "MATCH (e:KgaEntity {dataset: $name})-[f:FACT]->(o) RETURN e.graph, e.id, e.name, f.name, o.id"
    assert cypher(found, name=name + odd) == [("g`$", odd, long, odd, long)]
    kgalign.drop(name + odd, server=server)
    assert cypher(STATE, name=name) == []


def test_a_hub_with_more_edges_than_a_batch_is_stored_and_dropped(server, cypher, name, tmp_path):
    facts = tsv("subject relation object", [("hub", "r", n) for n in range(BATCH + 5)])
    kgalign.ingest(write_files(tmp_path, {"g/facts.tsv": facts}), name=name, server=server)
    assert cypher("MATCH (:KgaEntity {dataset: $name})-[:FACT]->() RETURN count(*)", name=name) == [(BATCH + 5,)]
    kgalign.drop(name, server=server)
    assert cypher(STATE, name=name) == []


def test_a_benchmarks_relation_names_are_stored_but_hidden_from_methods(database, cypher, name, tmp_path):
    files = {"rel_triples_1": "a\tborn\tb\n", "rel_triples_2": "c\tborn\td\n", "ent_links": "a\tc\n"}
    kgalign.ingest(write_files(tmp_path, files), name=name, server=database.server)
    assert cypher("MATCH (r:KgaRelation {dataset: $name}) RETURN r.name", name=name) == [("born",), ("born",)]
    assert reading.training_graph(database, catalogue.require(database, name)).relations["name"].tolist() == ["", ""]


@pytest.mark.parametrize(
    "edge",
    [
        "CREATE (e)<-[edge:NOTE]-(:UsersOwn {test: $name})",
        "CREATE (e)-[edge:SAME_AS]->(e)",
        "CREATE (e)-[edge:PREDICTED_SAME_AS {kgalign: true}]->(:UsersOwn {test: $name})",
    ],
)
def test_drop_and_replace_refuse_while_someone_elses_edge_touches_the_dataset(server, cypher, name, tmp_path, edge):
    kgalign.ingest(write_files(tmp_path, TINY), name=name, server=server)
    [(made,)] = cypher(f"MATCH (e:KgaEntity {{dataset: $name, key: 0}}) {edge} RETURN elementId(edge)", name=name)
    before = cypher(STATE, name=name)
    with pytest.raises(KgalignError, match="edges that kgalign did not make"):
        kgalign.drop(name, server=server)
    with pytest.raises(KgalignError, match="edges that kgalign did not make"):
        kgalign.ingest(write_files(tmp_path, OTHER), name=name, replace=True, server=server)
    assert cypher(STATE, name=name) == before
    assert cypher("MATCH ()-[edge]->() WHERE elementId(edge) = $made DELETE edge RETURN 1", made=made) == [(1,)]
    cypher("MATCH (n:UsersOwn {test: $name}) DELETE n", name=name)


def test_drop_spares_other_datasets_and_a_users_nodes(server, cypher, name, other_name, tmp_path):
    for dataset in (name, other_name):
        kgalign.ingest(write_files(tmp_path, TINY), name=dataset, server=server)
    cypher("CREATE (n:UsersOwn {dataset: $name, key: 0})-[:FACT]->(n)", name=name)
    other = cypher(STATE, name=other_name)
    kgalign.drop(name, server=server)
    assert cypher(STATE, name=other_name) == other
    assert cypher("MATCH (n {dataset: $name}) RETURN labels(n), COUNT { (n)-->() }", name=name) == [(["UsersOwn"], 1)]
    cypher("MATCH (n:UsersOwn {dataset: $name}) DETACH DELETE n", name=name)
    with pytest.raises(KgalignError, match=f"no dataset '{name}'; it has .*{other_name}"):
        kgalign.drop(name, server=server)


def test_a_dataset_of_a_newer_format_or_edited_by_hand_is_refused(server, cypher, name, tmp_path):
    kgalign.ingest(write_files(tmp_path / "in", TINY), name=name, server=server)
    cypher("MATCH (:KgaEntity {dataset: $name, id: 'lyon'})-[f:FACT]->() DELETE f", name=name)
    with pytest.raises(KgalignError, match="changed by hand"):
        kgalign.export(name, tmp_path / "out", server=server)
    cypher("MATCH (d:KgaDataset {dataset: $name}) SET d.format = 3", name=name)
    with pytest.raises(KgalignError, match=f"'{name}' has format 3"):
        kgalign.drop(name, server=server)
    cypher("MATCH (d:KgaDataset {dataset: $name}) SET d.format = 1", name=name)
