// Store the rows of read/overlap_measures.
UNWIND range(0, size($left) - 1) AS n
MATCH (x:KgaRelation {dataset: $dataset, key: $left[n]}), (y:KgaRelation {dataset: $dataset, key: $right[n]})
CREATE (x)-[:OVERLAPS {
  kgalign: true, shared: $shared[n], jaccard: $jaccard[n], implies: $implies[n], equivalence: $equivalence[n]
}]->(y)
