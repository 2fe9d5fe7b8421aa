MATCH (d:KgaDataset {dataset: $dataset})
SET d.rules = $rules, d.headings = $headings
