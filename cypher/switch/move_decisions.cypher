// A replace leaves the decisions where they are. A drop moves them out with the rest.
MATCH (d:KgaDecision {dataset: $dataset}) WHERE d.pair IS NOT NULL
WITH d LIMIT $limit
SET d.dataset = $target
RETURN count(*) AS moved
