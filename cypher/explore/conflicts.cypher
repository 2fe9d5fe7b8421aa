// Linked entities whose graphs each give one object for a relation, and surely not the same one.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaEntity {dataset: $dataset})-[:SAME_AS|PREDICTED_SAME_AS]->(b), (a)-[f:FACT]->(x)
MATCH (:KgaRelation {dataset: $dataset, key: f.relation})-[:SAME_AS|PREDICTED_SAME_AS]-(r {graph: b.graph})
MATCH (b)-[:FACT {relation: r.key}]->(y)
WHERE COUNT { (a)-[:FACT {relation: f.relation}]->() } = 1 AND COUNT { (b)-[:FACT {relation: r.key}]->() } = 1
  AND NOT EXISTS { (x)-[:SAME_AS|PREDICTED_SAME_AS]-(y) }
  AND (EXISTS { (x)-[:SAME_AS|PREDICTED_SAME_AS]-({graph: b.graph}) }
       OR EXISTS { (y)-[:SAME_AS|PREDICTED_SAME_AS]-({graph: a.graph}) })
RETURN DISTINCT a.graph AS graph, a.id AS id, a.name AS name, f.name AS relation, x.id AS object_id, x.name AS object,
       b.graph AS other_graph, y.id AS other_object_id, y.name AS other_object
ORDER BY graph, id, relation
