// Set aside an entity's predicted links to the graphs in which it has a partner now, and to the rejected keys.
UNWIND $entities AS entity
MATCH (x:KgaEntity {dataset: $dataset, key: entity.key})-[p:PREDICTED_SAME_AS {kgalign: true}]-(y)
WHERE y.graph IN entity.graphs OR y.key IN entity.rejected
WITH DISTINCT p, startNode(p) AS x, endNode(p) AS y
CREATE (x)-[old:SUPERSEDED_SAME_AS]->(y)
SET old = properties(p)
DELETE p
