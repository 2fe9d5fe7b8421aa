MATCH (r:KgaRelation {dataset: $dataset})-[o:OVERLAPS {kgalign: true}]->() WHERE $low <= r.key < $high
WITH o LIMIT $limit
DELETE o
RETURN count(*) AS deleted
