// Bring back a batch of the predicted and known links that decisions have displaced.
MATCH (x:KgaEntity {dataset: $dataset})-[old:SUPERSEDED_SAME_AS|OVERRULED_SAME_AS {kgalign: true}]->(y) WHERE x.key >= 0
WITH x, old, y LIMIT $limit
CREATE (x)-[link:$(CASE type(old) WHEN 'SUPERSEDED_SAME_AS' THEN 'PREDICTED_SAME_AS' ELSE 'SAME_AS' END)]->(y)
SET link = properties(old)
DELETE old
RETURN count(*) AS restored
