// An entity that an overruled link parts from the lowest key of its cluster gets another `canon`.
UNWIND range(0, size($key) - 1) AS n
MATCH (e:KgaEntity {dataset: $dataset, key: $key[n]})
SET e.ingested_canon = e.canon
SET e.canon = $canon[n]
