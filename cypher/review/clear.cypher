// Delete a batch of the edges that show decisions.
MATCH (x:KgaEntity {dataset: $dataset})-[edge:SAME_AS|REJECTED_SAME_AS|PREDICTED_SAME_AS]->()
WHERE x.key >= 0 AND edge.origin = 'review' AND edge.kgalign = true
WITH edge LIMIT $limit
DELETE edge
RETURN count(*) AS deleted
