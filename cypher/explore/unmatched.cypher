// One graph's entities that have no partner anywhere, those with most facts first.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (e:KgaEntity {dataset: $dataset, graph: $graph})
WHERE NOT e.id STARTS WITH '_:' AND NOT EXISTS { (e)-[:SAME_AS|PREDICTED_SAME_AS]-() }
RETURN e.id AS id, e.name AS name, COUNT { (e)-[:FACT]-() } AS facts
ORDER BY facts DESC, id
