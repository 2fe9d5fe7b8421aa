// Staged and outgoing data. It belongs to a command that is running, or that was killed.
MATCH (d:KgaDataset) WHERE d.state IN ['incoming', 'outgoing']
RETURN DISTINCT d.name AS name
ORDER BY name
