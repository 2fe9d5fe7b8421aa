// Delete a batch of the edges that show decisions.
UNWIND $spans AS span
MATCH (x:KgaEntity {dataset: $dataset})-[edge:SAME_AS|REJECTED_SAME_AS|PREDICTED_SAME_AS]->()
WHERE span[0] <= x.key <= span[1] AND edge.origin = 'review' AND edge.kgalign = true
WITH edge LIMIT $limit
DELETE edge
RETURN count(*) AS deleted
