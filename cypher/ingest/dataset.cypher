CREATE (d:KgaDataset)
SET d = $header, d.dataset = $dataset, d.state = 'incoming', d.ingested = datetime()
