MATCH (v:KgaVerdict {dataset: $dataset}) WHERE v.pair IS NOT NULL
WITH v LIMIT $limit
DELETE v
RETURN count(*) AS deleted
