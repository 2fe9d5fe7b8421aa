// Undo review/split for a batch of entities.
UNWIND $spans AS span
MATCH (e:KgaEntity {dataset: $dataset}) WHERE span[0] <= e.key <= span[1] AND e.ingested_canon IS NOT NULL
WITH e LIMIT $limit
SET e.canon = e.ingested_canon
REMOVE e.ingested_canon
RETURN count(*) AS rejoined
