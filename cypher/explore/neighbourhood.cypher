// An entity's cluster with its links and facts, as paths for Browser to draw.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaEntity {dataset: $dataset}) WHERE $entity IN [a.id, a.name]
MATCH (a)-[links:SAME_AS|PREDICTED_SAME_AS*0..]-(same) WHERE all(link IN links WHERE link.owner IS NULL)
WITH DISTINCT same
MATCH path = (same)-[:SAME_AS|PREDICTED_SAME_AS|FACT|PREDICTED_FACT]-(:KgaEntity)
RETURN path LIMIT 100
