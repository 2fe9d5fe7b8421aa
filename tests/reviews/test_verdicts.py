"""Decisions on facts and on links between relations."""

import pandas as pd
import pytest
from helpers import QUICK, write_files
from shops import NAMES, SIZE, UNSTATED, b, shops
from terminal import succeeds

import kgalign
from kgalign.store.export import read_export
from kgalign.store.run import load_run

FACT = (b(UNSTATED), "maker", b(SIZE))
TYPED = " ".join(f"'{part}'" for part in FACT)
FACT_EDGES = """
MATCH (:KgaEntity {dataset: $name, id: $s})-[f {name: 'maker'}]->({id: $o}) RETURN type(f), f.origin ORDER BY type(f)
"""
RELATION_EDGES = (
    "MATCH (:KgaRelation {dataset: $name, id: 'like'})-[p:!OVERLAPS&!PREDICTED_IMPLIES]-(y) RETURN type(p), y.id"
)


@pytest.fixture
def edges(shop, cypher):
    return lambda: cypher(FACT_EDGES, name=shop, s=FACT[0], o=FACT[2])


def candidates(name):
    query = pd.DataFrame([["object", "b", FACT[0], "maker"]], columns=["task", "graph", "id", "argument"])
    return kgalign.predict(name, query, top=100)["candidate"].tolist()


def has_fact(graph):
    entities, relations = graph.entities["id"], graph.relations["id"]
    return FACT in {(entities[s], relations[r], entities[o]) for s, r, o in graph.facts}


def test_an_accepted_fact_counts_as_stated_until_it_is_taken_back(shop, edges, tmp_path):
    assert edges() == [("PREDICTED_FACT", None)]
    succeeds(f"review {shop} --accept-fact {TYPED} --by Ana --comment 'on the box'")
    assert edges() == [("FACT", "review"), ("SUPERSEDED_FACT", None)]
    assert FACT[2] not in candidates(shop)
    assert kgalign.explain(shop, *FACT)[0].verdict.endswith("Comment: on the box")
    kgalign.export(shop, tmp_path / "export")
    assert has_fact(read_export(tmp_path / "export"))

    assert not has_fact(load_run(kgalign.train(shop, QUICK).folder))
    kgalign.writeback(shop)
    assert edges() == [("FACT", "review")]
    succeeds(f"review {shop} --forget-fact {TYPED}")
    assert edges() == []
    assert FACT[2] in candidates(shop)


def test_a_fact_that_the_sources_state_cannot_be_rejected(shop):
    with kgalign.review(shop) as review:
        with pytest.raises(kgalign.KgalignError, match="state"):
            review.decide_fact(b(0), "maker", b(SIZE), "reject")
        assert review.verdicts().empty


def test_a_rejected_fact_is_never_proposed_and_undoing_brings_its_edge_back(shop, edges):
    succeeds(f"review {shop} --reject-fact {TYPED}")
    succeeds(f"review {shop} --forget-fact {TYPED}")
    assert edges() == [("PREDICTED_FACT", None)]
    succeeds(f"review {shop} --reject-fact {TYPED}")
    kgalign.writeback(shop)
    assert edges() == [("REJECTED_FACT", "review")]
    assert FACT[2] not in candidates(shop)


def test_a_verdict_outlasts_a_replace_and_an_update_and_goes_with_its_dataset(shop, edges, cypher, tmp_path):
    succeeds(f"review {shop} --accept-fact {TYPED}")
    renamed = {path: text.replace(NAMES[UNSTATED], "Another") for path, text in shops().items()}
    kgalign.ingest(write_files(tmp_path / "renamed", renamed), name=shop, replace=True)
    assert edges() == []
    assert "is now named 'Another'" in succeeds(f"review {shop} --verdicts").stdout
    kgalign.update(shop, {"b": pd.DataFrame({"id": [FACT[0]], "name": [NAMES[UNSTATED]]})})
    assert edges() == [("FACT", "review")]

    kgalign.update(shop, {"b": pd.DataFrame([FACT], columns=["subject", "relation", "object"])})
    succeeds(f"review {shop} --forget-fact {TYPED}")
    assert edges() == [("FACT", None)]
    succeeds(f"review {shop} --reject-fact '{b(5)}' maker {b(6)}")
    kgalign.export(shop, tmp_path / "export")
    assert kgalign.drop(shop) == 1
    assert cypher("MATCH (n) WHERE n.dataset STARTS WITH $name RETURN n", name=shop) == []


def test_an_accepted_fact_that_is_held_out_reaches_no_training(name, named, folder, tmp_path):
    kgalign.ingest(folder, name=name, split=kgalign.Split(split_facts=True))
    held_out = "MATCH (s {dataset: $name})-[f:HELD_OUT_FACT]->(o) RETURN s.id, f.name, o.id LIMIT 1"
    fact = kgalign.query(held_out, {"name": name}).iloc[0].tolist()
    kgalign.export(name, tmp_path / "before")
    with kgalign.review(name) as review:
        review.decide_fact(*fact, "accept")
    kgalign.export(name, tmp_path / "after")
    assert len(read_export(tmp_path / "after").facts) == len(read_export(tmp_path / "before").facts)


def test_links_between_relations_are_decided_at_once_and_for_the_next_training(shop, cypher):
    def links():
        return {(own.id, own.other_id): own.status for own in kgalign.links(shop, relations=True).itertuples()}

    succeeds(f"review {shop} --reject like similar")
    succeeds(f"review {shop} --accept 'made by' maker")
    assert links() == {("made by", "maker"): "accepted"}
    assert set(cypher(RELATION_EDGES, name=shop)) == {
        ("REJECTED_SAME_AS", "similar"),
        ("SUPERSEDED_SAME_AS", "similar"),
    }
    assert kgalign.explain(shop, "like", "similar")[0].verdict.startswith("Rejected by")

    run = load_run(kgalign.train(shop, QUICK).folder)
    classes = dict(zip(run.relations["id"], run.tensors["relation_classes"], strict=True))
    assert (classes["made by"] == classes["maker"], classes["like"] == classes["similar"]) == (True, False)
    succeeds(f"review {shop} --forget 'made by' maker")
    assert "accepted" not in links().values()
    succeeds(f"review {shop} --forget like similar")
    assert cypher(RELATION_EDGES, name=shop) == [("PREDICTED_SAME_AS", "similar")]
