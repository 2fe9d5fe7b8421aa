"""A dataset that is several times as large as what the server allows a transaction."""

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, tsv, write_files

import kgalign
from kgalign.data.results import Predictions
from kgalign.graphdb import catalogue, reading
from kgalign.graphdb.database import connect
from kgalign.graphdb.writeback import Options, store_predictions
from kgalign.store.run import Manifest, Run

SIZE = 4000  # entities in each of two graphs
EDGES = """
MATCH (:KgaEntity {dataset: 'large'})-[edge]->()
RETURN type(edge) AS type, count(*) AS edges, count(DISTINCT edge.run) AS runs
"""


def graphs(relation):
    """Both graphs are a hub with an edge to every other entity, and some entities have long lists of values."""
    files = {"links/a-b.tsv": tsv("a b", [(n, n) for n in range(SIZE)])}
    for graph in "ab":
        files[f"{graph}/facts.tsv"] = tsv("subject relation object", [(0, relation, n) for n in range(1, SIZE)])
    values = [(entity, f"note {n}", "x" * 1000) for entity in range(200) for n in range(100)]
    return files | {"a/attributes.tsv": tsv("id attribute value", values)}


def write_back(database):
    """Give every entity of the first graph a predicted link and a predicted fact."""
    header = catalogue.require(database, "large")
    graph = reading.training_graph(database, header)
    assert graph.overlaps["shared"].tolist() == [SIZE - 1] * 2
    run = Run(
        Manifest(source=header.source, settings=QUICK, figures={}), graph.entities, graph.relations, graph.facts, {}
    )
    edges = pd.DataFrame({"start": np.arange(SIZE)}).assign(score=1.0, confidence=1.0, rank=1, evidence="because " * 20)
    links, facts = edges.assign(end=edges["start"] + SIZE), edges.assign(end=0, relation=0)
    store_predictions(database, "large", run, Predictions(links, links[:0], facts, links[:0]), Options())


def test_ingest_replace_writeback_and_drop_fit_a_small_limit(hosted, tmp_path):
    def edges():
        return {kind: rest for kind, *rest in kgalign.query(EDGES, server=hosted).itertuples(index=False)}

    known = {"FACT": [2 * SIZE - 2, 0], "SAME_AS": [SIZE, 0]}
    kgalign.ingest(write_files(tmp_path, graphs("old")), name="large", server=hosted)
    with connect(hosted) as database:
        for _ in range(2):
            write_back(database)
    assert edges() == known | {"PREDICTED_SAME_AS": [SIZE, 1], "PREDICTED_FACT": [SIZE, 1]}
    kgalign.ingest(write_files(tmp_path, graphs("new")), name="large", replace=True, server=hosted)
    assert edges() == known
    assert kgalign.query("MATCH (r:KgaRelation) RETURN r.id AS id", server=hosted)["id"].tolist() == ["new", "new"]
    kgalign.drop("large", server=hosted)
    assert kgalign.query("MATCH (n) RETURN n", server=hosted).empty


def test_one_entity_that_no_transaction_can_hold_is_refused_and_the_old_data_stays(hosted, tmp_path):
    facts = {"g/facts.tsv": tsv("subject relation object", [("x", "r", "y")])}
    kgalign.ingest(write_files(tmp_path, facts), name="small", server=hosted)
    write_files(
        tmp_path, {"g/attributes.tsv": tsv("id attribute value", [("x", n, "v" * 10_000) for n in range(2000)])}
    )
    with pytest.raises(kgalign.KgalignError, match=r"^Neo4j has too little memory[^\n]*$"):
        kgalign.ingest(tmp_path, name="small", replace=True, server=hosted)
    assert len(kgalign.query("unmatched", {"dataset": "small", "graph": "g"}, server=hosted)) == 2
    kgalign.drop("small", server=hosted)
    assert kgalign.query("MATCH (n) RETURN n", server=hosted).empty
