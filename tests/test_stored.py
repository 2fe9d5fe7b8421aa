"""What earlier releases stored must open in this one. `stored/make.py` adds a release's folder, for good."""

import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import QUICK
from shops import NAMES, a

import kgalign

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
LINKS = "MATCH (x:KgaEntity {dataset: $name})-[p:PREDICTED_SAME_AS]->(y) RETURN x.id, y.id, p.confidence ORDER BY x.id"


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("stored/*/run")), ids=lambda run: run.parent.name)
def test_a_stored_database_run_and_export_open_whole(folder, name, named, cypher, tmp_path):
    run, folder = folder, folder.parent
    dump = json.loads((folder / "database.json").read_text("utf-8"))
    cypher(EDGES, edges=dump["edges"], made=dict(cypher(NODES, nodes=dump["nodes"], name=name)))
    answers, links = pd.read_json(folder / "answers.json"), cypher(LINKS, name=name)
    for source in (name, folder / "export"):
        found = kgalign.predict(source, folder / "queries.tsv", top=1, run=run)
        assert found["candidate"].tolist() == answers["candidate"].tolist()
        assert found["confidence"].tolist() == pytest.approx(answers["confidence"].tolist(), abs=1e-3)
    kgalign.writeback(name, run=run)
    assert cypher(LINKS, name=name) == links != []
    assert cypher("MATCH (e:KgaGraph2 {dataset: $name}) RETURN count(e)", name=name) == [(len(NAMES),)]
    assert kgalign.evaluate(name, run=run)["entity"]["all"]["hits1"] == 100
    assert "Matching neighbours" in kgalign.explain(name, a(5), run=run)[0].sections
    assert len(kgalign.merge(name, tmp_path / "merged", run=run).entities) <= len(NAMES) + 1
    kgalign.report(name, tmp_path / "report.html", run=run)
    kgalign.train(folder / "export", QUICK)
    kgalign.train(name, QUICK)

    cypher("MATCH (d:KgaDataset {dataset: $name}) SET d.format = 99", name=name)
    with pytest.raises(kgalign.KgalignError, match=f"the dataset '{name}' has format 99"):
        kgalign.explain(name, a(5), run=run)
    cypher("MATCH (d:KgaDataset {dataset: $name}) SET d.format = 1", name=name)
