// Relations that imply one of another graph. Those whose converse holds least come first.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaRelation {dataset: $dataset})-[p:PREDICTED_IMPLIES]->(b) WHERE p.converse <= p.score
RETURN a.graph, a.id, a.name, b.graph, b.id, b.name, p.score, p.converse, p.shared
ORDER BY (p.score - p.converse) * p.shared DESC LIMIT 25
