// The best predicted links between relations.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaRelation {dataset: $dataset})-[p:PREDICTED_SAME_AS]->(b)
RETURN a.graph, a.id, a.name, b.graph, b.id, b.name, p.score, p.confidence, p.evidence
ORDER BY p.score DESC LIMIT 25
