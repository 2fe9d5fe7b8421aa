// Remove what the last writeback wrote between relations, and nothing that a user made.
MATCH (r:KgaRelation {dataset: $dataset})-[p:PREDICTED_SAME_AS|SUPERSEDED_SAME_AS|PREDICTED_IMPLIES {kgalign: true}]->()
WHERE $low <= r.key < $high
WITH p LIMIT $limit
DELETE p
RETURN count(*) AS deleted
