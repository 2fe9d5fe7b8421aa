// The best new facts.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (s:KgaEntity {dataset: $dataset})-[p:PREDICTED_FACT]->(o)
RETURN s.graph, s.id, s.name, p.name, o.id, o.name, p.score, p.confidence, p.evidence
ORDER BY p.score DESC LIMIT 25
