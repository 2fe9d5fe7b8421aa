// For each dataset, a value that changes with each switch, and whether one is unfinished.
MATCH (d:KgaDataset) WHERE d.dataset = d.name AND d.state <> 'incoming'
RETURN d.name AS name, d.version AS version, d.steps IS NOT NULL AS switching
