// Facts that other graphs state and one graph lacks, though it has the relation and both entities.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (x:KgaEntity {dataset: $dataset}) WHERE x.graph <> $graph AND EXISTS { (x)-[:FACT]->() }
// The graph may have each end, and the relation, several times. It lacks a fact only if none of those states it.
CALL (x) {
  MATCH (x)-[links:SAME_AS|PREDICTED_SAME_AS*0..]-(s) WHERE all(link IN links WHERE link.owner IS NULL)
  WITH DISTINCT s ORDER BY s.key WHERE s.graph = $graph
  RETURN collect(s) AS subjects
}
WITH x, subjects WHERE subjects <> []
MATCH (x)-[f:FACT]->(y)
WITH y, collect([subjects, x.graph, f.relation]) AS facts
CALL (y) {
  MATCH (y)-[links:SAME_AS|PREDICTED_SAME_AS*0..]-(o) WHERE all(link IN links WHERE link.owner IS NULL)
  WITH DISTINCT o ORDER BY o.key WHERE o.graph = $graph
  RETURN collect(o) AS objects
}
WITH facts, objects WHERE objects <> []
UNWIND facts AS fact
WITH fact[2] AS relation, collect([fact[0], objects, fact[1]]) AS facts
CALL (relation) {
  MATCH (:KgaRelation {dataset: $dataset, key: relation})-[:SAME_AS|PREDICTED_SAME_AS*0..]-(r)
  WITH DISTINCT r ORDER BY r.key WHERE r.graph = $graph
  RETURN collect(r) AS relations, collect(r.key) AS keys
}
WITH facts, relations, keys WHERE relations <> []
UNWIND facts AS fact
WITH fact[0] AS subjects, relations[0] AS r, keys, fact[1] AS objects, collect(DISTINCT fact[2]) AS graphs
WHERE none(s IN subjects WHERE EXISTS { (s)-[stated:FACT]->(o) WHERE stated.relation IN keys AND o IN objects })
WITH subjects[0] AS s, r, objects[0] AS o, graphs
RETURN s.id AS subject_id, s.name AS subject, CASE r.name WHEN '' THEN r.id ELSE r.name END AS relation,
       o.id AS object_id, o.name AS object, graphs
ORDER BY size(graphs) DESC, subject, relation, object
