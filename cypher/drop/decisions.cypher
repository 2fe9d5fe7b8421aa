MATCH (d:KgaDecision {dataset: $dataset}) WHERE d.pair IS NOT NULL
WITH d LIMIT $limit
DELETE d
RETURN count(*) AS deleted
