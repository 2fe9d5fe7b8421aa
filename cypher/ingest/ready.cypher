MATCH (d:KgaDataset {dataset: $dataset})
SET d.state = 'ready'
