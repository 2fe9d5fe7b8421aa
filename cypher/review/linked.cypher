// The entities that a written link joins to these, even if a decision has set it aside.
UNWIND $keys AS key
MATCH (:KgaEntity {dataset: $dataset, key: key})-[:PREDICTED_SAME_AS|SUPERSEDED_SAME_AS {kgalign: true}]-(y:KgaEntity)
WHERE y.dataset = $dataset
RETURN DISTINCT y.graph, y.id
