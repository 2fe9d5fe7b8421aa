// Linked entities whose graphs each give one object for a relation, and surely not the same one.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaEntity {dataset: $dataset})-[f:FACT]->(x)
WITH a, f.relation AS relation, collect([a, f, x]) AS own
WITH relation, count(*) AS subjects, collect(CASE size(own) WHEN 1 THEN own[0] END) AS facts
// Only relations that have one object for nine subjects in ten.
WHERE size(facts) >= 0.9 * subjects
MATCH (:KgaRelation {dataset: $dataset, key: relation})-[:SAME_AS|PREDICTED_SAME_AS]->(r)
UNWIND facts AS fact
WITH r, fact[0] AS a, fact[1] AS f, fact[2] AS x
MATCH (a)-[:SAME_AS|PREDICTED_SAME_AS]-(b {graph: r.graph})-[:FACT {relation: r.key}]->(y)
WHERE COUNT { (b)-[:FACT {relation: r.key}]->() } = 1 AND x.canon <> y.canon
  AND NOT EXISTS { (x)-[:SAME_AS|PREDICTED_SAME_AS]-(y) }
  AND (EXISTS { (x)-[:SAME_AS|PREDICTED_SAME_AS]-({graph: b.graph}) }
       OR EXISTS { (y)-[:SAME_AS|PREDICTED_SAME_AS]-({graph: a.graph}) })
RETURN DISTINCT a.graph AS graph, a.id AS id, a.name AS name, f.name AS relation, x.id AS object_id, x.name AS object,
       b.graph AS other_graph, y.id AS other_object_id, y.name AS other_object
ORDER BY graph, id, relation
