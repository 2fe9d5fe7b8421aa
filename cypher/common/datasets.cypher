MATCH (d:KgaDataset {state: 'ready'})
RETURN d.name AS name
ORDER BY name
