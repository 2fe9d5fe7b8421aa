// The overlaps of the hard SO-signatures (AlignKGC, eq. 3-9), from the counts of read/shared_pairs.
UNWIND range(0, size($left) - 1) AS n
MATCH (x:KgaRelation {dataset: $dataset, key: $left[n]}), (y:KgaRelation {dataset: $dataset, key: $right[n]})
WHERE y.graph <> x.graph
WITH x, y, toFloat($shared[n]) AS shared
CREATE (x)-[:OVERLAPS {
  kgalign: true,
  shared: toInteger(shared),
  jaccard: shared / (x.size + y.size - shared),                                  // eq. 4
  implies: shared / x.size,                                                      // eq. 6
  equivalence: shared / CASE WHEN x.size > y.size THEN x.size ELSE y.size END    // eq. 9
}]->(y)
