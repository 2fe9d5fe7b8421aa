// An entity's known, accepted and predicted partners, by its id or name.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaEntity {dataset: $dataset})-[p:SAME_AS|PREDICTED_SAME_AS]-(b) WHERE $entity IN [a.id, a.name]
RETURN a.graph AS graph, a.id AS id, a.name AS name, b.graph AS other_graph, b.id AS other_id, b.name AS other_name,
       CASE p.origin WHEN 'ingest' THEN 'known' WHEN 'review' THEN 'accepted' ELSE 'predicted' END AS status,
       p.confidence AS confidence, p.evidence AS evidence
ORDER BY graph, id, other_graph
