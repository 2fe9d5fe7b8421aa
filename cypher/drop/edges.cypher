// One batch of the edges that start at entities in a range of keys. A hub takes several.
MATCH (e:KgaEntity {dataset: $dataset})-[edge {kgalign: true}]->() WHERE $low <= e.key < $high
WITH edge LIMIT $limit
DELETE edge
RETURN count(*) AS deleted
