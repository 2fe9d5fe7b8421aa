UNWIND $pair AS pair
MATCH (d:KgaDecision {dataset: $dataset, pair: pair})
DELETE d
