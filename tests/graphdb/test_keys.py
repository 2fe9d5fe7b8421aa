"""A run knows entities by graph and id, so it does not depend on their keys in Neo4j."""

import pandas as pd
import pytest
from shops import NAMES, SIZE, UNSTATED, a, b

import kgalign

# The keys are parked above the last one in between, as they must be unique at all times.
REVERSE_KEYS = [
    "MATCH (n:KgaEntity|KgaRelation {dataset: $name}) SET n.key = n.key + 1000",
    """MATCH (d:KgaDataset {dataset: $name}), (n:KgaEntity|KgaRelation {dataset: $name})
    WITH n, CASE WHEN n:KgaEntity THEN d.entities ELSE d.relations END - 1 AS last
    SET n.key = last - (n.key - 1000), n.canon = last - n.canon""",
    """MATCH (d:KgaDataset {dataset: $name}), (:KgaEntity {dataset: $name})-[f]->() WHERE f.relation IS NOT NULL
    SET f.relation = d.relations - 1 - f.relation""",
]
EDGES = """
MATCH (x {dataset: $name})-[p]->(y) WHERE NOT p:OVERLAPS
RETURN type(p) AS type, x.id AS start, y.id AS end, p.name AS name, p.confidence, p.run ORDER BY type, start, end, name
"""


def test_a_run_gives_the_same_results_after_every_key_has_changed(shop, shop_run, cypher, tmp_path):
    def results(folder):
        kgalign.writeback(shop, facts=5, min_confidence=0.01)
        edges = cypher(EDGES, name=shop)
        assert {"PREDICTED_FACT", "PREDICTED_SAME_AS", "REJECTED_SAME_AS"} < {edge[0] for edge in edges}
        (link,) = kgalign.explain(shop, a(5), b(5))
        (fact,) = kgalign.explain(shop, NAMES[UNSTATED], "maker", NAMES[SIZE])
        assert fact.verdict.startswith("Predicted")
        with kgalign.review(shop) as review:
            cases = review.cases()
        attributes = kgalign.merge(shop, folder, facts=0).attributes
        return edges, link.verdict, fact.verdict, cases.to_dict(), attributes.to_dict()

    with kgalign.review(shop) as review:
        review.decide(a(20), b(20), "reject")
    before = results(tmp_path / "before")
    for statement in REVERSE_KEYS:
        cypher(statement, name=shop)
    assert results(tmp_path / "after") == before
    assert list(pd.read_parquet(shop_run[1] / "entities.parquet")) == ["graph", "id", "name", "canon"]


def test_a_node_whose_id_was_changed_by_hand_stops_a_writeback_before_it_writes(shop, cypher):
    cypher("MATCH (e:KgaEntity {dataset: $name, id: $id}) SET e.id = 'other'", name=shop, id=a(5))
    before = cypher(EDGES, name=shop)
    with pytest.raises(kgalign.KgalignError, match="changed by hand"):
        kgalign.writeback(shop)
    assert cypher(EDGES, name=shop) == before
