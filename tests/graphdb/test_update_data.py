"""An update leaves the data that an ingest of the new files would. These datasets have no run."""

import pandas as pd
import pytest
from helpers import TINY, twins, write_files
from updates import VERSION, linked, stored

import kgalign
from kgalign import KgalignError
from kgalign.graphdb import batching, catalogue, id_search, reading, switch
from kgalign.graphdb.database import Database

BEFORE = {
    "a/entities.csv": "id,name,code\n1,Ada,x\n2,Bob,y\n3,Cy,z\n4,Di,w\n",
    "a/edges.csv": "source,target,relation,since\n1,2,knows,1990\n2,3,knows,1991\n3,4,owes,1992\n2,4,knows,1993\n",
    "b/entities.csv": "id,name\np,Ada\nq,Bob\nr,Cy\ns,Di\n",
    "b/edges.csv": "source,target,relation\np,q,kennt\nq,r,kennt\nq,s,kennt\n",
    "links.csv": "a,b\n1,p\n2,q\n3,r\n",
}
AFTER = BEFORE | {
    "a/entities.csv": "id,name,code\n2,Bobby,\n3,Cy,z\n4,Di,v\n0,Eve,u\n",
    "a/edges.csv": "source,target,relation,since\n2,3,knows,2001\n0,4,likes,2002\n2,4,knows,1993\n",
    "links.csv": "a,b\n2,q\n3,r\n4,s\n",
}


class Died(BaseException):
    pass


@pytest.fixture
def sources(tmp_path):
    def write(files):
        folder = write_files(tmp_path / str(len(list(tmp_path.iterdir()))), files)
        return {"graphs": {"a": folder / "a", "b": folder / "b"}, "links": {("a", "b"): folder / "links.csv"}}

    return write


def ids(*values):
    return pd.DataFrame({"id": values})


def test_an_update_stores_what_an_ingest_would_and_once(named, cypher, name, other_name, sources, database):
    kgalign.ingest(name=name, **sources(BEFORE))
    kgalign.ingest(name=other_name, **sources(AFTER))
    before = stored(cypher, name), cypher(VERSION, name=name)
    assert kgalign.update(name, complete=["a"], dry_run=True, **sources(AFTER)).changed
    assert (stored(cypher, name), cypher(VERSION, name=name)) == before

    updated = kgalign.update(name, complete=["a"], **sources(AFTER))
    assert (updated.added_entities, updated.changed_entities, updated.deleted_entities) == (1, 2, 1)
    assert (updated.added_facts, updated.changed_facts, updated.deleted_facts, updated.known_links) == (1, 1, 2, 1)
    assert (updated.run, updated.diff, updated.written) == (None, None, None)
    assert stored(cypher, name) == stored(cypher, other_name)
    version = cypher(VERSION, name=name)
    assert not kgalign.update(name, complete=["a"], **sources(AFTER)).changed
    assert cypher(VERSION, name=name) == version

    # The keys now have gaps.
    graph = reading.training_graph(database, catalogue.require(database, name))
    clusters = graph.entities.groupby("canon")["id"].agg(lambda members: "".join(sorted(members)))
    assert sorted(clusters) == ["0", "2q", "3r", "4s", "p"]
    assert graph.entities["canon"].max() < len(graph.entities)
    assert (len(graph.facts), graph.overlaps["shared"].tolist()) == (6, [2, 2])
    kgalign.drop(name)
    assert cypher("MATCH (n:KgaEntity|KgaRelation) WHERE n.dataset STARTS WITH $name RETURN n", name=name) == []


def test_an_update_in_batches_that_dies_again_and_again_is_finished(
    named, cypher, name, other_name, sources, monkeypatch
):
    kgalign.ingest(name=name, **sources(BEFORE))
    kgalign.ingest(name=other_name, **sources(AFTER))
    before = stored(cypher, name)
    monkeypatch.setattr(switch, "ONE_TRANSACTION", -1)
    monkeypatch.setattr(batching, "BATCH", 50)
    atomically = Database.atomically
    states = set()
    # Each attempt commits more transactions than the last, and repeats a part of what that one did.
    for allowed in range(1, 100, 4):
        commits = iter(range(allowed))

        def doomed(self, work, commits=commits):
            if next(commits, None) is None:
                raise Died
            return atomically(self, work)

        try:
            with monkeypatch.context() as patch:
                patch.setattr(Database, "atomically", doomed)
                kgalign.update(name, complete=["a"], **sources(AFTER))
            break
        except Died:
            ((state,),) = cypher("MATCH (d:KgaDataset {dataset: $name}) RETURN d.state", name=name)
            states.add(state)
            assert state == "switching" or stored(cypher, name) in (before, stored(cypher, other_name))
    assert states == {"ready", "switching"}
    assert stored(cypher, name) == stored(cypher, other_name)
    assert cypher("MATCH (j:KgaJournal) WHERE j.dataset STARTS WITH $name RETURN j", name=name) == []


def test_the_others_stay_the_same_when_a_member_of_a_known_cluster_goes(named, cypher, name, tmp_path):
    links = "en\tfr\nparis\t1\nlyon\t1\nalone\t1\nfrance\t2\n"
    kgalign.ingest(write_files(tmp_path, TINY | {"links/en-fr.tsv": links}), name=name)
    with kgalign.review(name) as review:
        review.decide("en:alone", "fr:1", "reject")
    updated = kgalign.update(name, delete={"fr": ids("1")})
    assert linked(cypher, name, "SAME_AS") >= {("en:lyon", "en:paris"), ("en:france", "fr:2")}
    assert {"en:alone"} in map(set, stored(cypher, name)[1])
    assert updated.suspended["decision"].tolist() == ["reject"]


def test_an_entity_that_a_users_edge_touches_is_not_deleted(named, cypher, name, tmp_path):
    kgalign.ingest(write_files(tmp_path, TINY), name=name)
    cypher("MATCH (e:KgaEntity {dataset: $name, id: 'lyon'}) CREATE (:Note {about: $name})-[:ABOUT]->(e)", name=name)
    before = stored(cypher, name), cypher(VERSION, name=name)
    with pytest.raises(KgalignError, match="en:lyon cannot be deleted, as an edge ABOUT"):
        kgalign.update(name, delete={"en": ids("alone", "lyon")})
    assert (stored(cypher, name), cypher(VERSION, name=name)) == before
    cypher("MATCH (n:Note {about: $name}) DETACH DELETE n", name=name)


def test_ids_are_found_from_a_sample_among_gaps_and_held_out_facts(named, database, name, tmp_path, monkeypatch):
    monkeypatch.setattr(id_search, "MIN_STEP", 1)
    kgalign.ingest(write_files(tmp_path / "in", twins(size=30)), name=name, split=kgalign.Split(split_facts=True))
    own = sorted(line.split()[0] for line in twins(size=30)["a/entities.tsv"].splitlines()[1:])
    new = pd.DataFrame({"id": ["0 first", "é last"], "name": ["First", "Last"]})
    assert kgalign.update(name, {"a": new}, delete={"a": own[:12]}).deleted_entities == 12

    header = catalogue.require(database, name)
    assert len(reading.contents(database, header).facts) == header.facts
    entities = reading.entities(database, header)
    for key, graph, entity_id in entities[["key", "graph", "id"]].to_numpy()[::3]:
        spans = id_search.key_spans(database, name, [(graph, entity_id)])
        assert sum(low <= key <= high for low, high in spans) == 1
        assert spans[0][1] - spans[0][0] < len(entities) / 2


def test_a_new_predicate_that_another_graph_has_is_a_known_link(named, name, tmp_path):
    def triple(graph, predicate):
        return f"<http://{graph}.example/1> <http://example.org/{predicate}> <http://{graph}.example/2> .\n"

    write_files(tmp_path, {"a.nt": triple("a", "knows"), "b.nt": triple("b", "owes"), "late.nt": triple("a", "owes")})
    kgalign.ingest(name=name, graphs={graph: tmp_path / f"{graph}.nt" for graph in "ab"})
    kgalign.update(name, {"a": tmp_path / "late.nt"})
    linked_relations = "MATCH (x:KgaRelation {dataset: $name})-[:SAME_AS]->(y) RETURN x.id, x.canon = y.canon"
    assert kgalign.query(linked_relations, {"name": name}).to_numpy().tolist() == [["http://example.org/owes", True]]
