MATCH (run:KgaRun {dataset: $dataset})
RETURN run.id AS id, run.facts AS facts, run.min_confidence AS min_confidence, run.own_nodes AS own_nodes
