UNWIND range(0, size($key) - 1) AS n
MATCH (r:KgaRelation {dataset: $dataset, key: $key[n]})
SET r.canon = $canon[n]
