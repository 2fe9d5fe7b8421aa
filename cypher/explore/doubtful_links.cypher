// The least certain of the predicted entity links.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaEntity {dataset: $dataset})-[p:PREDICTED_SAME_AS]->(b)
RETURN a.graph AS graph, a.id AS id, a.name AS name, b.graph AS other_graph, b.id AS other_id, b.name AS other_name,
       p.confidence AS confidence, p.evidence AS evidence
ORDER BY p.score, graph, id LIMIT 100
