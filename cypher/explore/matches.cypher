// An entity's known, accepted and predicted partners, by its id or name.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaEntity {dataset: $dataset}) WHERE a.id = $entity OR toLower(a.name) = toLower($entity)
CALL (a) {
  MATCH (a)-[:SAME_AS*1..8]-(b) WHERE b <> a
  RETURN DISTINCT b, CASE b.canon WHEN a.canon THEN 'known' ELSE 'accepted' END AS status, null AS p
  UNION
  MATCH (a)-[p:PREDICTED_SAME_AS]-(b)
  RETURN b, 'predicted' AS status, p
}
RETURN a.graph AS graph, a.id AS id, a.name AS name, b.graph AS other_graph, b.id AS other_id, b.name AS other_name,
       status, p.confidence AS confidence, p.evidence AS evidence
ORDER BY graph, id, other_graph
