CREATE (d:KgaDataset)
SET d = $header, d.dataset = $dataset, d.ingested = datetime()
