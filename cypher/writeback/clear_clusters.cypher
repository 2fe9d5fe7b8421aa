MATCH (e:KgaEntity {dataset: $dataset}) WHERE $low <= e.key < $high AND e.cluster IS NOT NULL
WITH e LIMIT $limit
REMOVE e.cluster
RETURN count(*) AS cleared
