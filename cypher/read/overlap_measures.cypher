// The overlaps of the hard SO-signatures (AlignKGC, eq. 3-9), from the counts of read/shared_pairs.
UNWIND range(0, size($left) - 1) AS n
MATCH (x:KgaRelation {dataset: $dataset, key: $left[n]}), (y:KgaRelation {dataset: $dataset, key: $right[n]})
WHERE y.graph <> x.graph
WITH x, y, toFloat($shared[n]) AS shared, $left_size[n] AS size, $right_size[n] AS other_size
RETURN x.key AS left, y.key AS right, toInteger(shared) AS shared,
       shared / (size + other_size - shared) AS jaccard,                                   // eq. 4
       shared / size AS implies,                                                           // eq. 6
       shared / CASE WHEN size > other_size THEN size ELSE other_size END AS equivalence   // eq. 9
