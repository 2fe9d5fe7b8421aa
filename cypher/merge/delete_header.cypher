MATCH (m:KgaMerge {dataset: $dataset})
DELETE m
