MATCH (v:KgaVerdict {dataset: $dataset}) WHERE v.pair IS NOT NULL
WITH v LIMIT $limit
SET v.dataset = $target
RETURN count(*) AS moved
