// Never DETACH: this fails rather than take someone else's edge with it.
MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0
WITH e LIMIT $limit
DELETE e
RETURN count(*) AS deleted
