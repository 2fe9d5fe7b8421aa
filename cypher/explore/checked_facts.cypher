// Every new fact, and whether it is among the held-out ones.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (s:KgaEntity {dataset: $dataset})-[p:PREDICTED_FACT]->(o)
RETURN s.graph AS graph, s.name AS subject, p.name AS relation, o.name AS object, p.score AS score,
       p.confidence AS confidence, EXISTS { (s)-[:HELD_OUT_FACT {relation: p.relation}]->(o) } AS right
ORDER BY score DESC, graph, subject
