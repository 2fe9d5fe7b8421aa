MATCH (d:KgaDataset {dataset: $dataset})
SET d += $properties, d.version = randomUUID()
