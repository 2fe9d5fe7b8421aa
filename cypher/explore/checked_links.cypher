// Every predicted entity link, and whether the held-out and the known links make it right.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaEntity {dataset: $dataset})-[p:PREDICTED_SAME_AS]->(b)
RETURN a.graph AS graph, a.name AS entity, b.graph AS other, b.name AS partner, p.score AS score,
       p.confidence AS confidence,
       EXISTS { MATCH shortestPath((a)-[:HELD_OUT_SAME_AS|SAME_AS*]-(b)) } AS right
ORDER BY score DESC, graph, entity
