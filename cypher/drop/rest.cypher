MATCH (x:KgaRelation|KgaRun|KgaDataset {dataset: $dataset})
DELETE x
