// Never DETACH: this fails rather than take someone else's edge with it.
MATCH (r:KgaRelation {dataset: $dataset}) WHERE r.key >= 0
WITH r LIMIT $limit
DELETE r
RETURN count(*) AS deleted
