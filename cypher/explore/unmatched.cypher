// One graph's entities that have no partner in another, or no duplicate if it is alone, those with most facts first.
MATCH (d:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (e:KgaEntity {dataset: $dataset, graph: $graph})
WHERE NOT e.id STARTS WITH '_:'
  AND NOT EXISTS { (e)-[:SAME_AS|PREDICTED_SAME_AS]-(other:KgaEntity)
                   WHERE other.graph <> $graph OR size(d.graphs) = 1 }
CALL (e) {
  MATCH (e)-[links:SAME_AS|PREDICTED_SAME_AS*0..]-(member) WHERE all(link IN links WHERE link.owner IS NULL)
  WITH DISTINCT member
  RETURN count(DISTINCT member.graph) AS graphs
}
WITH e WHERE graphs = 1
RETURN e.id AS id, e.name AS name, COUNT { (e)-[:FACT]-() } AS facts
ORDER BY facts DESC, id
