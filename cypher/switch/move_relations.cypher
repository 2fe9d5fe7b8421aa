MATCH (r:KgaRelation {dataset: $dataset}) WHERE r.key >= 0
WITH r LIMIT $limit
SET r.dataset = $target
RETURN count(*) AS moved
