// Undo review/split for a batch of entities.
MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0 AND e.ingested_canon IS NOT NULL
WITH e LIMIT $limit
SET e.canon = e.ingested_canon
REMOVE e.ingested_canon
RETURN count(*) AS rejoined
