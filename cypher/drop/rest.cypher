MATCH (x:KgaRelation|KgaRun|KgaDecision|KgaDataset {dataset: $dataset})
DELETE x
