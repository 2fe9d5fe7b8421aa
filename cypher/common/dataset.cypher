MATCH (d:KgaDataset {dataset: $dataset})
RETURN properties(d) AS header
