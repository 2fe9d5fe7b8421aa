MATCH (run:KgaRun {dataset: $dataset})
SET run.dataset = $target
