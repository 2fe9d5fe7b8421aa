MATCH (d:KgaDataset {state: 'ready'})
OPTIONAL MATCH (run:KgaRun {dataset: d.dataset})
RETURN d.name AS name, properties(d) AS header, run.id AS written
ORDER BY name
