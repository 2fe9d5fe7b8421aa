// How many pairs of entity clusters the hard SO-signatures of two relations share (AlignKGC, eq. 3-9), among the facts
// whose subjects are in these clusters. Facts are grouped by their pair of clusters, so the work grows with the facts,
// and no relation is joined against another. $members has the keys of each cluster, and $clusters has the label of each
// entity that a decision has put in another cluster.
UNWIND $members AS keys
CALL (keys) {
  UNWIND keys AS key
  MATCH (s:KgaEntity {dataset: $dataset, key: key})
  RETURN collect(s) AS subjects, sum(COUNT { (s)-[:FACT]->() }) / $limit + 1 AS parts
}
// A hub's facts are grouped in parts of about $limit.
UNWIND range(0, parts - 1) AS part
CALL (subjects, parts, part) {
  UNWIND subjects AS s
  MATCH (s)-[f:FACT {kgalign: true}]->(o) WHERE f.origin IS NULL
  WITH f, o, $clusters[toString(o.key)] AS decided WHERE decided IS NOT NULL OR EXISTS { (o)-[:SAME_AS|OVERRULED_SAME_AS]-() }
  WITH f, coalesce(decided, o.ingested_canon, o.canon) AS cluster WHERE cluster % parts = part
  WITH cluster, collect(DISTINCT f.relation) AS relations
  RETURN relations
}
UNWIND relations AS left
UNWIND relations AS right
WITH left, right WHERE left <> right
RETURN left, right, count(*) AS shared
