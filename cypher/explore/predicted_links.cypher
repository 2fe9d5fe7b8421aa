// The best predicted links between entities whose names differ.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaEntity {dataset: $dataset})-[p:PREDICTED_SAME_AS]->(b) WHERE a.name <> b.name OR a.name = ''
RETURN a.graph, a.id, a.name, b.graph, b.id, b.name, p.score, p.confidence, p.evidence
ORDER BY p.score DESC LIMIT 25
