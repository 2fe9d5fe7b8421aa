MATCH (r:KgaRelation {dataset: $dataset})-[edge {kgalign: true}]->() WHERE r.key >= 0
WITH edge LIMIT $limit
DELETE edge
RETURN count(*) AS deleted
