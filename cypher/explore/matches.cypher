// The other members of an entity's cluster, known, accepted and predicted, by its id or name.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaEntity {dataset: $dataset}) WHERE a.id = $entity OR toLower(a.name) = toLower($entity)
// With DISTINCT, Neo4j visits each member once, and does not list the paths to it.
CALL (a) {
  MATCH (a)-[:SAME_AS*0..]-(b)
  RETURN collect(DISTINCT b) AS certain
}
MATCH (a)-[links:SAME_AS|PREDICTED_SAME_AS*0..]-(b) WHERE all(link IN links WHERE link.owner IS NULL)
WITH DISTINCT a, certain, b WHERE b <> a
OPTIONAL MATCH (a)-[p:PREDICTED_SAME_AS]-(b)
WITH a, b, p, CASE WHEN b.canon = a.canon THEN 'known' WHEN b IN certain THEN 'accepted' ELSE 'predicted' END AS status
RETURN a.graph AS graph, a.id AS id, a.name AS name, b.graph AS other_graph, b.id AS other_id, b.name AS other_name,
       status, p.confidence AS confidence,
       CASE status WHEN 'predicted' THEN coalesce(p.evidence, 'follows from other links') END AS evidence
ORDER BY graph, id, other_graph, other_id
