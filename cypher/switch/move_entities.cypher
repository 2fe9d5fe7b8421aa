MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0
WITH e LIMIT $limit
SET e.dataset = $target
RETURN count(*) AS moved
