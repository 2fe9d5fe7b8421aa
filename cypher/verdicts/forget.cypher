UNWIND $pair AS pair
MATCH (v:KgaVerdict {dataset: $dataset, pair: pair})
DELETE v
