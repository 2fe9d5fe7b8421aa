// Facts that other graphs state and one graph lacks, though it has the relation and both entities.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (s:KgaEntity {dataset: $dataset, graph: $graph})-[:SAME_AS|PREDICTED_SAME_AS*1..3]-(x) WHERE x.graph <> $graph
WITH DISTINCT s, x
MATCH (x)-[f:FACT]->(y)
WITH y, collect([s, x, f]) AS facts
MATCH (y)-[:SAME_AS|PREDICTED_SAME_AS*1..3]-(o {graph: $graph})
WITH DISTINCT y, o, facts
UNWIND facts AS fact
WITH fact[0] AS s, fact[1] AS x, fact[2] AS f, o
MATCH (:KgaRelation {dataset: $dataset, key: f.relation})-[:SAME_AS|PREDICTED_SAME_AS]-(r {graph: $graph})
WHERE NOT EXISTS { (s)-[:FACT {relation: r.key}]->(o) }
WITH s, r, o, collect(DISTINCT x.graph) AS graphs
RETURN s.id AS subject_id, s.name AS subject, CASE r.name WHEN '' THEN r.id ELSE r.name END AS relation,
       o.id AS object_id, o.name AS object, graphs
ORDER BY size(graphs) DESC, subject, relation, object
