MATCH (d:KgaDataset {dataset: $dataset})
OPTIONAL MATCH (run:KgaRun {dataset: $dataset})
DELETE d, run
