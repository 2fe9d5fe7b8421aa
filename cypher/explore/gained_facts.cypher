// Facts that other graphs state and one graph lacks, though it has the relation and both entities.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (s:KgaEntity {dataset: $dataset, graph: $graph})-[:SAME_AS|PREDICTED_SAME_AS]-(x)-[f:FACT]->(y),
      (y)-[:SAME_AS|PREDICTED_SAME_AS]-(o {graph: $graph})
MATCH (:KgaRelation {dataset: $dataset, key: f.relation})-[:SAME_AS|PREDICTED_SAME_AS]-(r {graph: $graph})
WHERE NOT EXISTS { (s)-[:FACT {relation: r.key}]->(o) }
WITH s, r, o, collect(DISTINCT x.graph) AS graphs
RETURN s.id AS subject_id, s.name AS subject, CASE r.name WHEN '' THEN r.id ELSE r.name END AS relation,
       o.id AS object_id, o.name AS object, graphs
ORDER BY size(graphs) DESC, subject, relation, object
