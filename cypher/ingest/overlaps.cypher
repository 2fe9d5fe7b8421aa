// The hard SO-signatures and their overlaps (AlignKGC, eq. 3-9). Facts are grouped by their pair of entity classes,
// so the work grows with the facts, and no relation is joined against another.
CALL () {
  // A class has one entity of a graph at most, so a signature has a pair for each fact (eq. 3).
  MATCH (s:KgaEntity {dataset: $dataset})-[f:FACT]->() WHERE s.key >= 0
  WITH f.relation AS key, count(*) AS size
  MATCH (x:KgaRelation {dataset: $dataset, key: key})
  SET x.size = size
}
// Only a fact between two linked entities can be in another graph.
MATCH (s:KgaEntity {dataset: $dataset}) WHERE s.key >= 0 AND EXISTS { (s)-[:SAME_AS]-() }
MATCH (s)-[f:FACT]->(o) WHERE EXISTS { (o)-[:SAME_AS]-() }
WITH s.canon AS s, o.canon AS o, collect(f.relation) AS relations
UNWIND relations AS a
UNWIND relations AS b
WITH a, b, toFloat(count(*)) AS shared
MATCH (x:KgaRelation {dataset: $dataset, key: a}), (y:KgaRelation {dataset: $dataset, key: b}) WHERE y.graph <> x.graph
CREATE (x)-[:OVERLAPS {
  kgalign: true,
  shared: toInteger(shared),
  jaccard: shared / (x.size + y.size - shared),                                  // eq. 4
  implies: shared / x.size,                                                      // eq. 6
  equivalence: shared / CASE WHEN x.size > y.size THEN x.size ELSE y.size END    // eq. 9
}]->(y)
