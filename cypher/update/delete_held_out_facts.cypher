// One batch of the held-out facts of relations that are deleted.
MATCH (s:KgaEntity {dataset: $dataset})-[f:HELD_OUT_FACT {kgalign: true}]->()
WHERE $low <= s.key < $high AND f.relation IN $relations
WITH f LIMIT $limit
DELETE f
RETURN count(*) AS deleted
