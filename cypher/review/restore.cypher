// Bring back a batch of the predicted and known links that decisions have displaced.
UNWIND $spans AS span
MATCH (x:KgaEntity {dataset: $dataset})-[old:SUPERSEDED_SAME_AS|OVERRULED_SAME_AS {kgalign: true}]->(y)
WHERE span[0] <= x.key <= span[1]
WITH x, old, y LIMIT $limit
CREATE (x)-[link:$(CASE type(old) WHEN 'SUPERSEDED_SAME_AS' THEN 'PREDICTED_SAME_AS' ELSE 'SAME_AS' END)]->(y)
SET link = properties(old)
DELETE old
RETURN count(*) AS restored
