// Linked entities that each have one object for a relation, and surely not the same one.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaEntity {dataset: $dataset})-[f:FACT]->(x)
WITH a, f.relation AS relation, collect([a, f, x]) AS own
WITH relation, count(*) AS subjects, collect(CASE size(own) WHEN 1 THEN own[0] END) AS facts
// Only relations that have one object for nine subjects in ten.
WHERE size(facts) >= 0.9 * subjects
// A relation is also compared with itself, for the duplicates in its graph.
MATCH (:KgaRelation {dataset: $dataset, key: relation})-[:SAME_AS|PREDICTED_SAME_AS*0..1]->(r)
WITH facts, collect(r) AS relations
UNWIND facts AS fact
WITH relations, fact[0] AS a, fact[1] AS f, fact[2] AS x
CALL (a) {
  MATCH (a)-[links:SAME_AS|PREDICTED_SAME_AS*0..]-(b) WHERE all(link IN links WHERE link.owner IS NULL)
  RETURN DISTINCT b
}
UNWIND relations AS r
MATCH (b)-[:FACT {relation: r.key}]->(y)
WHERE b <> a AND x.canon <> y.canon AND (r.key <> f.relation OR x.key < y.key)
  AND COUNT { (b)-[:FACT {relation: r.key}]->() } = 1
WITH DISTINCT a, f, x, y
WHERE NOT EXISTS {
    MATCH shortestPath((x)-[links:SAME_AS|PREDICTED_SAME_AS*]-(y)) WHERE all(link IN links WHERE link.owner IS NULL)
  }
  AND (x.graph = y.graph OR EXISTS { (x)-[:SAME_AS|PREDICTED_SAME_AS]-({graph: y.graph}) }
       OR EXISTS { (y)-[:SAME_AS|PREDICTED_SAME_AS]-({graph: x.graph}) })
RETURN a.graph AS graph, a.id AS id, a.name AS name, f.name AS relation, x.id AS object_id, x.name AS object,
       y.graph AS other_graph, y.id AS other_object_id, y.name AS other_object
ORDER BY graph, id, relation
