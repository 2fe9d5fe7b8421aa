// A replace leaves the decisions where they are. A drop moves them out with the rest.
MATCH (d:KgaDecision {dataset: $dataset})
SET d.dataset = $target
