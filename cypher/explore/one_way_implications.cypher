// Relations that imply one of another graph, while the converse does not hold.
MATCH (a:KgaRelation {dataset: $dataset})-[p:PREDICTED_IMPLIES]->(b) WHERE p.converse < p.score / 2
RETURN a.graph, a.id, a.name, b.graph, b.id, b.name, p.score, p.converse, p.shared
ORDER BY p.score * p.shared DESC LIMIT 25
