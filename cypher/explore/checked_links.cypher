// Every predicted entity link, and whether it is among the held-out ones.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaEntity {dataset: $dataset})-[p:PREDICTED_SAME_AS]->(b)
RETURN a.graph AS graph, a.name AS entity, b.graph AS other, b.name AS partner, p.score AS score,
       p.confidence AS confidence, EXISTS { (a)-[:HELD_OUT_SAME_AS]-(b) } AS right
ORDER BY score DESC, graph, entity
