// An entity with no link has the cluster null.
UNWIND range(0, size($key) - 1) AS n
MATCH (e:KgaEntity {dataset: $dataset, key: $key[n]})
SET e.cluster = $cluster[n]
