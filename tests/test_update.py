"""An update links what changed, and the written edges and the merged graph follow."""

import shutil

import pandas as pd
import pytest
from killing import killed
from registers import people
from shops import NAMES, a, b
from terminal import succeeds
from updates import VERSION, linked, stored

import kgalign
from kgalign import KgalignError
from kgalign.graphdb import catalogue, switch
from kgalign.store.run import runs_folder
from kgalign.store.run_lookup import latest_sources

NEW = "id,name,born,town,income\nnew,Quirin Oxley,1931-02-03,Zwolle,777.00\n"
NEW_IN_B = "ID;Nom;naissance;ville;revenu\nneu;OXLEY, Quirin;03/02/1931;Zwolle;777,0\n"
MERGED = "MATCH (n:KgaMerged {kga_dataset: $name}) RETURN n.id"


@pytest.fixture(scope="module")
def register_run(server, tmp_path_factory):
    """The files of two registers of people, and the folder of a run on them."""
    folder = tmp_path_factory.mktemp("registers")
    graphs = dict(zip("ab", people(folder, size=120, shared=80), strict=False))
    kgalign.ingest(name=folder.name, graphs=graphs, server=server)
    settings = kgalign.Settings(text_model="ngrams", dimensions=16)
    kgalign.train(folder.name, settings, output=folder / "run", server=server)
    kgalign.drop(folder.name, server=server)
    (folder / "new-a.csv").write_text(NEW)
    (folder / "new-b.csv").write_text(NEW_IN_B)
    return graphs, folder


@pytest.fixture
def registers(register_run, named, name, database):
    """The options that add one person to both registers of the dataset `name`, which is written back."""
    graphs, folder = register_run
    kgalign.ingest(name=name, graphs=graphs)
    shutil.copytree(folder / "run", runs_folder(catalogue.require(database, name).source) / "run")
    kgalign.writeback(name, min_confidence=0.6)
    return f"--graph a={folder / 'new-a.csv'} --graph b={folder / 'new-b.csv'}"


def deleting(*entities):
    table = pd.DataFrame([entity.split(":", 1) for entity in entities], columns=["graph", "id"])
    return {graph: own[["id"]] for graph, own in table.groupby("graph")}


def assert_as_written_anew(cypher, name, **options):
    updated = stored(cypher, name)
    kgalign.writeback(name, **options)
    assert updated == stored(cypher, name)


def runs_of(name):
    runs = kgalign.datasets()[1]
    return runs[runs["dataset"] == name]


def test_only_the_edges_of_changed_clusters_are_written(registers, cypher, name):
    before = linked(cypher, name)
    printed = succeeds(f"update {name} {registers}").stdout
    assert "Entities: 2 added, 0 changed, 0 deleted." in printed
    assert "Written anew in Neo4j: 1 predicted link." in printed
    assert linked(cypher, name) == before | {("a:new", "b:neu")}

    version = cypher(VERSION, name=name)
    assert "nothing changed" in succeeds(f"update {name} {registers}").stdout
    assert (cypher(VERSION, name=name), runs_of(name)["from update"].tolist()) == (version, [False, True])
    assert_as_written_anew(cypher, name, min_confidence=0.6)


def test_edges_follow_deletions_known_links_and_decisions(registers, cypher, name, monkeypatch):
    rejected, accepted, deleted, known, last, other = sorted(linked(cypher, name))[:6]
    wrong = (other[0], known[1])
    with kgalign.review(name) as review:
        review.decide(*rejected, "reject")
        review.decide(*accepted, "accept")
    kgalign.update(name, delete=deleting(deleted[0]))
    kgalign.update(
        name, links={("a", "b"): pd.DataFrame([(x[2:], y[2:]) for x, y in (known, wrong)], columns=["a", "b"])}
    )
    kgalign.update(name, {"a": pd.DataFrame({"id": [rejected[0][2:]], "income": ["5.00"]})})
    assert linked(cypher, name, "REJECTED_SAME_AS") == {rejected}
    assert linked(cypher, name, "SAME_AS") == {accepted, known, wrong}
    assert linked(cypher, name).isdisjoint({rejected, accepted, deleted, known})
    assert_as_written_anew(cypher, name, min_confidence=0.6)

    with kgalign.review(name) as review:
        review.decide(*wrong, "reject")
    monkeypatch.setattr(switch, "ONE_TRANSACTION", -1)
    updated = kgalign.update(name, delete=deleting(accepted[0], known[1], *last))
    assert updated.suspended["decision"].tolist() == ["accept", "reject"]
    assert linked(cypher, name, "SAME_AS") == set()
    assert_as_written_anew(cypher, name, min_confidence=0.6)
    assert runs_of(name)["from update"].tolist() == [False, True, True, True]


def test_a_killed_update_is_finished_with_its_merged_graph(registers, cypher, name, monkeypatch):
    kgalign.merge(name, to_neo4j=True, prefix="Updated_")
    merged_ids = set(cypher(MERGED, name=name))
    before = stored(cypher, name)
    killed("writeback/entity_links", "update", name, *registers.split())
    assert stored(cypher, name) == before
    assert len(runs_of(name)) == 2
    assert not latest_sources(name), "with no server to ask, the killed update's run is not taken"

    def fail(*arguments):
        raise KgalignError("no room")

    with monkeypatch.context() as patch:
        patch.setattr("kgalign.api.merge.merge_graphs", fail)
        with pytest.raises(AssertionError, match="is stored, but its merged graph could not follow: no room"):
            succeeds(f"update {name} {registers}")
    assert "Changed 1 node and 0 edges of the merged graph." in succeeds(f"update {name} {registers}").stdout
    assert len(set(cypher(MERGED, name=name)) - merged_ids) == 1
    answers = succeeds(f"match {name} {registers.split(' --graph b')[0]}").stdout.splitlines()
    assert [line.split("\t")[:3] for line in answers[1:]] == [["new", "b", "neu"], ["new", "a", "new"]]
    kgalign.update(name, delete=deleting(min(linked(cypher, name))[0]))
    assert merged_ids < set(cypher(MERGED, name=name))
    kgalign.remove_merged(name)


def test_edges_from_a_run_that_this_home_lacks_stop_an_update(registers, cypher, name, monkeypatch, tmp_path):
    version = cypher(VERSION, name=name)
    monkeypatch.setenv("KGALIGN_HOME", str(tmp_path))
    with pytest.raises(KgalignError, match="which this home lacks"):
        kgalign.update(name, delete=deleting("a:1"))
    assert cypher(VERSION, name=name) == version


def test_a_training_warns_if_an_update_overtakes_it(registers, name, monkeypatch, caplog):
    from kgalign.training import methods

    train = methods.train

    def overtaken(*arguments):
        kgalign.update(name, delete=deleting("a:2"))
        return train(*arguments)

    kgalign.update(name, delete=deleting("a:1"))
    monkeypatch.setattr(methods, "train", overtaken)
    kgalign.train(name, kgalign.Settings(text_model="ngrams", dimensions=16))
    assert "this run is out of date" in caplog.text


def test_all_predictions_of_graphs_with_facts_follow(shop, cypher):
    def facts(key, relation):
        return pd.DataFrame({"subject": [key(900)], "relation": [relation], "object": [key(60)]})

    graphs = {
        "a": [pd.DataFrame({"id": [a(900)], "name": [NAMES[20][::-1]]}), facts(a, "made by")],
        "b": [pd.DataFrame({"id": [b(900)], "name": [NAMES[20][::-1]]}), facts(b, "maker")],
    }
    updated = kgalign.update(shop, graphs, delete=deleting(f"a:{a(20)}"))
    assert updated.written.relation_links
    assert (f"a:{a(900)}", f"b:{b(900)}") in linked(cypher, shop)
    assert_as_written_anew(cypher, shop)
