"""What earlier releases stored must open in this one. `stored/make.py` adds a release's folder, for good.

`0.4.0-released` is from the commit 014ad4d, and `0.4.0` from a little before it. All of these have format 1.
"""

import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import QUICK
from shops import NAMES, a

import kgalign
from kgalign.match.saved import RunMatcher
from kgalign.store.export import read_export, write_export
from kgalign.store.run import load_run

STORED = Path(__file__).parent / "stored"
RELEASED = STORED / "0.4.0-released"
RELEASED_RUNS = ["run", "run-without-feedback", "run-soft"]
NODES = """
UNWIND $nodes AS node
CREATE (n:$(node[1])) SET n = node[2], n.dataset = $name
FOREACH (key IN [key IN ['at', 'ingested', 'written'] WHERE n[key] IS NOT NULL] | SET n[key] = datetime(n[key]))
FOREACH (_ IN CASE WHEN n:KgaDataset THEN [1] ELSE [] END | SET n.name = $name)
RETURN node[0], elementId(n)
"""
EDGES = """
UNWIND $edges AS edge
MATCH (x) WHERE elementId(x) = $made[edge[0]]
MATCH (y) WHERE elementId(y) = $made[edge[2]]
CREATE (x)-[p:$(edge[1])]->(y) SET p = edge[3]
"""
LINKS = """
MATCH (x {dataset: $name})-[p:SAME_AS|PREDICTED_SAME_AS|REJECTED_SAME_AS]->(y)
RETURN x.id, y.id, type(p), p.confidence, p.evidence ORDER BY x.id, y.id
"""


@pytest.fixture
def restore(name, named, cypher):
    """Put a release's database into Neo4j, under the test's name."""

    def restore(folder):
        dump = json.loads((folder / "database.json").read_text("utf-8"))
        made = dict(cypher(NODES, nodes=dump["nodes"], name=name))
        cypher(EDGES, edges=dump["edges"], made=made)

    return restore


@pytest.mark.parametrize("release", sorted(run.parent.name for run in STORED.glob("*/run")))
def test_a_stored_database_and_run_give_the_same_answers_and_edges(release, restore, name, cypher, tmp_path):
    folder = STORED / release
    run = folder / "run"
    restore(folder)
    answers = pd.read_json(folder / "answers.json")
    for source in (name, folder / "export"):
        found = kgalign.predict(source, folder / "queries.tsv", top=1, run=run)
        assert found["candidate"].tolist() == answers["candidate"].tolist()
        assert found["confidence"].tolist() == pytest.approx(answers["confidence"].tolist(), abs=1e-3)
    before = cypher(LINKS, name=name)
    kgalign.writeback(name, run=run)
    # The edges of 0.3.0 have no evidence to compare.
    columns = slice(4) if release == "0.3.0" else slice(None)
    assert [link[columns] for link in cypher(LINKS, name=name)] == [link[columns] for link in before] != []
    assert kgalign.evaluate(name, run=run)["entity"]["all"]["hits1"] == 100
    assert "Matching neighbours" in kgalign.explain(name, a(5), run=run)[0].sections
    assert len(NAMES) <= len(kgalign.merge(name, tmp_path / "merged", run=run).entities) <= len(NAMES) + 2
    kgalign.report(name, tmp_path / "report.html", run=run)


def test_stored_decisions_hold_and_runs_of_each_kind_export_the_same_links(restore, name, tmp_path):
    restore(RELEASED)
    with kgalign.review(name) as review:
        decisions = review.decisions()[["id", "decision", "by", "suspended"]].to_numpy().tolist()
    assert decisions == [[a(20), "reject", "test", ""], [a(21), "accept", "test", ""], [a(22), "reject", "test", ""]]
    for run in RELEASED_RUNS:
        kgalign.export_links(name, tmp_path / run, "parquet", run=RELEASED / run)
        expected = pd.read_parquet(RELEASED / f"{run}.links.parquet")
        assert set(expected["status"]) == {"known", "accepted", "predicted"}
        found = pd.read_parquet(tmp_path / run).drop(columns="cluster")
        pd.testing.assert_frame_equal(found, expected, check_exact=run != "run-soft")


def test_a_stored_database_and_export_train_again_and_a_later_format_is_refused(restore, name, cypher):
    restore(RELEASED)
    for source, rejections in ((RELEASED / "export", 1), (name, 2)):
        run = kgalign.train(source, QUICK)
        assert len(load_run(run.folder).rejected) == rejections
        assert kgalign.export_links(name, run.folder.parent / f"{run.id}.tsv", run=run.id)

    cypher("MATCH (d:KgaDataset {dataset: $name}) SET d.format = 99", name=name)
    with pytest.raises(kgalign.KgalignError, match=f"the dataset '{name}' has format 99, .* reads formats 1 to 2;"):
        kgalign.explain(name, a(5))
    cypher("MATCH (d:KgaDataset {dataset: $name}) SET d.format = 1", name=name)


@pytest.mark.parametrize("run", RELEASED_RUNS)
def test_a_stored_run_opens_whole_without_its_keys_and_says_to_train_again_for_new_records(run):
    loaded = load_run(RELEASED / run, with_matcher=True)
    stored_entities = pd.read_parquet(RELEASED / run / "entities.parquet")
    pd.testing.assert_frame_equal(loaded.entities, stored_entities.drop(columns="key"))
    settings = loaded.manifest.settings
    assert (settings.without, settings.matching) == ((), kgalign.Settings().matching)
    with pytest.raises(kgalign.KgalignError, match=r"cannot match new records; train again"):
        RunMatcher(loaded)


def test_a_stored_export_is_written_again_with_the_same_rows_and_no_keys(tmp_path):
    write_export(read_export(RELEASED / "export"), tmp_path / "export")
    for path in (RELEASED / "export").glob("*.parquet"):
        expected = pd.read_parquet(path).drop(columns="key", errors="ignore")
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "export" / path.name), expected)
