MATCH (r:KgaRelation {dataset: $dataset})-[edge {kgalign: true}]->() WHERE $low <= r.key < $high
WITH edge LIMIT $limit
DELETE edge
RETURN count(*) AS deleted
