MATCH (run:KgaRun {dataset: $dataset})
RETURN run.id AS id
