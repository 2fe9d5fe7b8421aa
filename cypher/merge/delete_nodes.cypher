// Never DETACH: this fails rather than take someone else's edge with it.
MATCH (n:KgaMerged {kga_dataset: $dataset}) WHERE n.id IS NOT NULL
WITH n LIMIT $limit
DELETE n
RETURN count(*) AS deleted
