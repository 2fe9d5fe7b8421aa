import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, SMALL_MODEL, TINY, read, same_tensors, tsv, write_files

import kgalign
from kgalign import KgalignError, Split
from kgalign.data.dataset import HeldOut
from kgalign.data.splits import hold_out
from kgalign.graphdb.ingest import store_dataset
from kgalign.store.files import shipped
from kgalign.store.run import load_run

PREDICTED = """
MATCH (x {dataset: $name})-[p:PREDICTED_SAME_AS|PREDICTED_FACT]->(y)
RETURN labels(x)[0] AS kind, type(p) AS type, x.graph AS graph, x.id AS id, y.graph AS other, y.id AS candidate,
       p.name AS relation, p.score AS score, p.confidence AS confidence, p.run AS run,
       EXISTS { (x)-[:SAME_AS]-() } AS linked, EXISTS { (x)-[:FACT {relation: p.relation}]->(y) } AS stated,
       EXISTS { (x)-[:HELD_OUT_SAME_AS]-(y) } OR EXISTS { (x)-[:HELD_OUT_FACT {relation: p.relation}]->(y) } AS right
"""


@pytest.fixture
def predict(server, trained, tmp_path):
    def ask(queries, top=200):
        write_files(tmp_path, {"queries.tsv": tsv("task graph id argument", queries)})
        return kgalign.predict(trained, tmp_path / "queries.tsv", top=top, server=server)

    return ask


@pytest.fixture
def written(server, trained):
    return kgalign.query(PREDICTED, {"name": trained}, server=server).infer_objects()


def test_writeback_gives_new_and_mostly_right_links_and_facts(written):
    links, facts = written[written["type"] == "PREDICTED_SAME_AS"], written[written["type"] == "PREDICTED_FACT"]
    assert links.groupby("kind")["right"].sum().to_dict() == {"KgaEntity": 84, "KgaRelation": 4}
    assert links["right"].all()
    assert not links["linked"].any()
    assert facts.groupby("graph").size().tolist() == [57, 57]
    assert not facts["stated"].any()
    assert (facts["graph"] == facts["other"]).all()
    assert facts["right"].mean() > 0.9
    assert written["confidence"].between(0.5, 1).all()


def test_written_edges_agree_with_predict(written, predict):
    for edge in written.groupby(["kind", "type"]).head(3).itertuples():
        if edge.type == "PREDICTED_FACT":
            answers = predict([("object", edge.graph, edge.id, edge.relation)], top=4).set_index("candidate")
            assert answers["score"][edge.candidate] == pytest.approx(edge.score, abs=1e-5)
        else:
            task = edge.kind.removeprefix("Kga")
            answers = predict(
                [(task, edge.graph, edge.id, edge.other), (task, edge.other, edge.candidate, edge.graph)], 1
            )
            assert answers["candidate"].tolist() == [edge.candidate, edge.id]
            assert answers["confidence"].tolist() == pytest.approx([edge.confidence] * 2, abs=1e-5)


def test_fact_queries_rank_their_own_graph_less_the_known_answers(cypher, trained, predict):
    facts = cypher("MATCH (s {dataset: $d, graph: 'b'})-[f:FACT]->(o) RETURN s.id, f.name, o.id", d=trained)
    everyone = {key for (key,) in cypher("MATCH (e:KgaEntity {dataset: $d, graph: 'b'}) RETURN e.id", d=trained)}
    s, r, o = facts[0]
    answers = predict([("subject", "b", o, r), ("object", "b", s, r)])
    assert list(answers)[:7] == ["task", "graph", "id", "argument", "candidate", "score", "confidence"]
    assert answers["task"].drop_duplicates().tolist() == ["subject", "object"]
    subjects, objects = (answers[answers["task"] == task] for task in ("subject", "object"))
    assert set(objects["candidate"]) == everyone - {z for x, y, z in facts if (x, y) == (s, r)}
    assert set(subjects["candidate"]) == everyone - {x for x, y, z in facts if (y, z) == (r, o)}
    assert objects["score"].is_monotonic_decreasing
    assert objects["confidence"].to_numpy() == pytest.approx(np.exp(objects["score"]))
    assert 0 < objects["confidence"].sum() <= 1.0001


def test_an_answer_does_not_depend_on_the_other_queries(cypher, trained, predict):
    facts = cypher("MATCH (s {dataset: $d, graph: 'a'})-[f:FACT]->() RETURN DISTINCT s.id, f.name", d=trained)
    queries = [query for s, r in facts for query in (("object", "a", s, r), ("entity", "a", s, "b"))]
    together = predict(queries).astype({"candidate": str}).groupby(["task", "graph", "id", "argument"])
    for query in queries[::75]:
        alone = predict([query])[["candidate", "score"]]
        assert alone.to_numpy().tolist() == together.get_group(query)[["candidate", "score"]].to_numpy().tolist()


def test_evaluate_agrees_with_ranks_taken_from_predict(server, cypher, trained, predict):
    edges = "MATCH (s {dataset: $d, graph: 'a'})-[f:HELD_OUT_FACT]->(o) RETURN s.id, f.name, o.id, f.fold"
    held_out, ranks = cypher(edges, d=trained), []
    answers = predict([("object", "a", s, r) for s, r, *_ in held_out]).groupby(["id", "argument"])["candidate"]
    for s, r, o, _ in (fact for fact in held_out if fact[3] == "test"):
        others = {z for x, y, z, _ in held_out if (x, y) == (s, r)} - {o}
        ranks.append(1 + [x for x in answers.get_group((s, r)) if x not in others].index(o))
    figures = kgalign.evaluate(trained, server=server)
    facts = figures["object"]
    assert (facts["a"]["mrr"], facts["a"]["n"]) == (round(100 * np.mean(1 / np.array(ranks)), 2), len(ranks))
    assert facts["mean"]["mrr"] == pytest.approx((facts["a"]["mrr"] + facts["b"]["mrr"]) / 2, abs=0.01)
    assert facts["seen"]["n"] + facts["unseen"]["n"] == facts["a"]["n"] + facts["b"]["n"]
    assert 0 < facts["seen"]["n"] < facts["unseen"]["n"]
    assert figures["entity"]["all"]["n"] == figures["entity"]["names differ"]["n"] == 2 * 84


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (("guess", "a", "x", "b"), "the task is 'guess'"),
        (("entity", "c", "x", "b"), "the graph is 'c', expected one of a, b"),
        (("entity", "a", "{x}", "b"), "a has no entity with the id '{x}'"),
        (("relation", "a", "x", "b"), "a has no relation with the id 'x'"),
    ],
)
def test_a_bad_query_is_named_by_its_line(predict, query, message):
    with pytest.raises(KgalignError, match=rf"queries\.tsv, line 2: {message}"):
        predict([query])


def test_a_second_writeback_replaces_the_first_and_spares_a_users_edge(server, cypher, name, folder):
    kgalign.ingest(folder, name=name, split=Split(known_links=0.5), server=server)
    first, second = (kgalign.train(name, QUICK, server=server).id for _ in range(2))
    kgalign.writeback(name, run=first, server=server)
    cypher("MATCH (e:KgaEntity {dataset: $name, key: 0}) CREATE (e)-[:PREDICTED_FACT {run: 'mine'}]->(e)", name=name)
    done = kgalign.writeback(name, facts=5, min_confidence=0, server=server)
    assert done.facts == 10
    runs = kgalign.query(PREDICTED, {"name": name}, server=server)["run"].value_counts().to_dict()
    assert runs == {second: done.entity_links + done.relation_links + done.facts, "mine": 1}
    implied = cypher("MATCH ({dataset: $name})-[p:PREDICTED_IMPLIES]->() RETURN p.run, count(*)", name=name)
    assert implied == [(second, done.implications)]
    assert cypher("MATCH (r:KgaRun {dataset: $name}) RETURN r.id, r.method", name=name) == [(second, "joint")]
    cypher("MATCH (:KgaEntity {dataset: $name})-[p {run: 'mine'}]->() DELETE p", name=name)
    assert kgalign.writeback(name, facts=0, server=server).facts == 0


def test_an_implication_that_holds_one_way_can_be_queried(server, name, tmp_path):
    cities = [f"city{n}" for n in range(12)]
    files = {
        "a/facts.tsv": tsv("subject relation object", [(city, "capital", "land") for city in cities[:3]]),
        "a/entities.tsv": tsv("id name", [(city, "") for city in cities]),
        "b/facts.tsv": tsv("subject relation object", [(city, "in", "land") for city in cities]),
        "links/a-b.tsv": tsv("a b", [(key, key) for key in (*cities, "land")]),
    }
    kgalign.ingest(write_files(tmp_path, files), name=name, server=server)
    kgalign.train(name, QUICK.model_copy(update={"method": "soft"}), server=server)
    assert kgalign.writeback(name, server=server).implications == 2
    statement = (shipped("cypher") / "explore/implications.cypher").read_text("utf-8")
    found = kgalign.query(statement, {"dataset": name}, server=server)
    assert found[["a.id", "b.id", "p.score", "p.converse", "p.shared"]].to_numpy().tolist() == [
        ["capital", "in", 1, 0.25, 3]
    ]


def test_a_benchmarks_relation_names_reach_a_method_only_if_asked_for(database, name, other_name, tmp_path):
    dataset = replace(read(write_files(tmp_path, TINY)), benchmark=True)
    for each, shown in ((name, False), (other_name, True)):
        store_dataset(database, each, hold_out(dataset, Split(relation_names=shown)), replace=False)
        run = kgalign.train(each, QUICK.model_copy(update={"method": "union"}), server=database.server)
        assert ("capital of" in load_run(run.folder).relations["name"].tolist()) == shown


def test_min_confidence_decides_what_is_written_and_needs_a_method_that_has_confidences(server, name, folder):
    kgalign.ingest(folder, name=name, split=Split(known_links=0.1, split_facts=True), server=server)
    kgalign.train(name, QUICK, server=server)
    counts = []
    for threshold in (0.05, None, 0.99):
        kgalign.writeback(name, facts=500, min_confidence=threshold, server=server)
        confidences = kgalign.query(PREDICTED, {"name": name}, server=server)["confidence"]
        assert (confidences >= (threshold or 0.5)).all()
        counts.append(len(confidences))
    assert counts[0] > counts[1] > counts[2]
    with pytest.raises(KgalignError, match="between 0 and 1"):
        kgalign.writeback(name, min_confidence=90, server=server)

    kgalign.train(name, QUICK.model_copy(update={"method": "soft"}), server=server)
    with pytest.raises(KgalignError, match="soft, which gives no confidences"):
        kgalign.writeback(name, min_confidence=0.5, server=server)
    assert kgalign.writeback(name, server=server).facts
    assert kgalign.query(PREDICTED, {"name": name}, server=server)["confidence"].isna().all()


def test_evaluate_falls_back_on_trainings_holdout_and_never_scores_pseudo_labels(server, name, folder, trained):
    assert "slice" not in kgalign.evaluate(trained, server=server)
    settings = QUICK.model_copy(update={"text": True, "text_model": SMALL_MODEL})
    kgalign.ingest(folder, name=name, server=server)
    kgalign.train(name, settings, server=server)
    figures = kgalign.evaluate(name, server=server)
    assert not {"entity", "object"} & set(figures)
    assert figures["slice"]["entity"]["hits1"] == 100
    assert figures["slice"]["object"]["n"] > 0

    for links in folder.glob("*links/*.tsv"):
        links.unlink()
    kgalign.ingest(folder, name=name, replace=True, server=server)
    kgalign.train(name, settings, server=server)
    figures = kgalign.evaluate(name, server=server)
    assert "entity" not in figures
    assert list(figures["slice"]) == ["object"]


def test_a_run_on_replaced_data_is_refused_and_goes_with_the_drop(server, name, folder, tmp_path):
    kgalign.ingest(write_files(tmp_path / "tiny", TINY), name=name, server=server)
    with pytest.raises(KgalignError, match="no run yet"):
        kgalign.evaluate(name, server=server)
    run = kgalign.train(name, QUICK, server=server)
    assert kgalign.evaluate(name, server=server) == {"run": run.id, "method": "joint"}
    kgalign.ingest(folder, name=name, replace=True, server=server)
    for step in (kgalign.writeback, kgalign.evaluate):
        with pytest.raises(KgalignError, match="trained on other data"):
            step(name, server=server)
    kgalign.drop(name, server=server)
    assert not run.folder.parent.exists()


def test_what_is_held_out_never_reaches_training(database, name, other_name, folder):
    dataset = hold_out(read(folder), Split(known_links=0.3, known_relation_links=0, split_facts=True))
    store_dataset(database, name, dataset, replace=False)
    store_dataset(database, other_name, replace(dataset, held_out=HeldOut()), replace=False)
    runs = (kgalign.train(each, QUICK, server=database.server).folder for each in (name, other_name))
    assert same_tensors(*map(load_run, runs))


def test_an_export_trains_with_no_database_or_dgl_and_its_run_is_written_back(server, name, folder, tmp_path):
    kgalign.ingest(folder, name=name, split=Split(known_links=0.5, split_facts=True), server=server)
    kgalign.export(name, tmp_path / "export", server=server)
    assert len(pd.read_parquet(tmp_path / "export/facts.parquet")) == int(0.6 * len(read(folder).facts) / 2) * 2
    elsewhere = "import sys; sys.modules.update(neo4j=None, dgl=None); import kgalign.__main__"
    options = ["--no-text", "--device", "cpu", "--set", "dimensions=16", "--set", "max_epochs=3", "--output", "run"]
    subprocess.run([sys.executable, "-c", elsewhere, "train", "export", *options], cwd=tmp_path, check=True)
    assert same_tensors(load_run(tmp_path / "run"), load_run(kgalign.train(name, QUICK, server=server).folder))
    assert kgalign.writeback(name, run=tmp_path / "run", server=server).entity_links
    with pytest.raises(KgalignError, match="will not overwrite"):
        kgalign.export(name, folder, server=server)


@pytest.mark.parametrize("files", [{"g/facts.tsv": "subject\trelation\tobject\na\tr\ta\n"}, {"de/facts.tsv": None}])
def test_the_smallest_datasets_go_the_whole_way(server, name, tmp_path, files):
    if "de/facts.tsv" in files:
        files = TINY | {"de/facts.tsv": "subject\trelation\tobject\n", "de/entities.tsv": "id\tname\nx\tParis\n"}
    kgalign.ingest(write_files(tmp_path, files), name=name, server=server)
    run = kgalign.train(name, QUICK, server=server)
    assert kgalign.writeback(name, facts=3, server=server).run == run.id
