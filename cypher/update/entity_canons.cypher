// If a rejection overrules a link of these clusters, review/split parts them again.
UNWIND range(0, size($key) - 1) AS n
MATCH (e:KgaEntity {dataset: $dataset, key: $key[n]})
SET e.canon = $canon[n]
REMOVE e.ingested_canon
