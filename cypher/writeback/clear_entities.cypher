// Remove what the last writeback wrote between entities, and nothing that a user made.
MATCH (e:KgaEntity {dataset: $dataset})
      -[p:PREDICTED_SAME_AS|SUPERSEDED_SAME_AS|PREDICTED_FACT|SUPERSEDED_FACT {kgalign: true}]->()
WHERE $low <= e.key < $high
WITH p LIMIT $limit
DELETE p
RETURN count(*) AS deleted
