MATCH (d:KgaDataset) WHERE d.state IN ['ready', 'switching']
OPTIONAL MATCH (run:KgaRun {dataset: d.dataset})
RETURN d.name AS name, properties(d) AS header, run.id AS written
ORDER BY name
