// The hard SO-signatures and their overlaps (AlignKGC, eq. 3-9). Facts are grouped by their pair of entity classes,
// so the work grows with the facts, and no relation is joined against another.
MATCH (s:KgaEntity {dataset: $dataset})-[f:FACT]->(o) WHERE s.key >= 0
WITH s.canon AS s, o.canon AS o, collect(DISTINCT f.relation) AS relations
UNWIND relations AS a
UNWIND relations AS b
WITH a, b, count(*) AS shared
// What a relation shares with itself is the size of its signature (eq. 3).
WITH a, sum(CASE a WHEN b THEN shared END) AS size, collect({key: b, shared: toFloat(shared)}) AS others
MATCH (x:KgaRelation {dataset: $dataset, key: a})
SET x.size = size
WITH collect({relation: x, others: others}) AS signatures
UNWIND signatures AS signature
UNWIND signature.others AS other
WITH signature.relation AS x, other.key AS b, other.shared AS shared
MATCH (y:KgaRelation {dataset: $dataset, key: b}) WHERE y.graph <> x.graph
CREATE (x)-[:OVERLAPS {
  kgalign: true,
  shared: toInteger(shared),
  jaccard: shared / (x.size + y.size - shared),                                  // eq. 4
  implies: shared / x.size,                                                      // eq. 6
  equivalence: shared / CASE WHEN x.size > y.size THEN x.size ELSE y.size END    // eq. 9
}]->(y)
