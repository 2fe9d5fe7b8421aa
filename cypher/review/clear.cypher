// Delete a batch of the edges that show decisions.
MATCH (x:KgaEntity {dataset: $dataset})-[edge:SAME_AS|REJECTED_SAME_AS {kgalign: true, origin: 'review'}]->()
WHERE x.key >= 0
WITH edge LIMIT $limit
DELETE edge
RETURN count(*) AS deleted
