// Edges that touch a dataset's nodes and that kgalign did not make. Its own are marked, and stay within the dataset.
CALL () {
  MATCH (x:KgaEntity {dataset: $dataset}) WHERE x.key >= 0 RETURN x
  UNION ALL
  MATCH (x:KgaRelation {dataset: $dataset}) WHERE x.key >= 0 RETURN x
  UNION ALL
  MATCH (x:KgaDecision {dataset: $dataset}) WHERE x.pair IS NOT NULL RETURN x
  UNION ALL
  MATCH (x:KgaVerdict {dataset: $dataset}) WHERE x.pair IS NOT NULL RETURN x
  UNION ALL
  MATCH (x:KgaRun|KgaDataset {dataset: $dataset}) RETURN x
}
// A writeback's links from the user's own nodes are taken away with the dataset.
MATCH (x)-[edge]-(y) WHERE NOT coalesce(edge:PREDICTED_SAME_AS AND edge.kgalign = true AND edge.owner = $owner, false)
WITH x, edge, y:KgaEntity|KgaRelation|KgaDecision|KgaVerdict|KgaRun|KgaDataset AND coalesce(y.dataset = $dataset, false) AS within
// An edge within the dataset is met from both ends, and counts at its start.
WHERE NOT within OR (edge.kgalign IS NULL AND startNode(edge) = x)
RETURN type(edge) AS type, count(*) AS edges
ORDER BY type
