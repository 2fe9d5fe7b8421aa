// Remove what the last writeback wrote at these entities, and nothing that a user made.
UNWIND $keys AS key
MATCH (:KgaEntity {dataset: $dataset, key: key})-[p:PREDICTED_SAME_AS|SUPERSEDED_SAME_AS {kgalign: true}]-(:KgaEntity)
WITH DISTINCT p LIMIT $limit
DELETE p
RETURN count(*) AS deleted
