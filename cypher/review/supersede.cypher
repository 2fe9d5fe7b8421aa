// Set aside the predicted links that decisions confirm or cut.
UNWIND range(0, size($start) - 1) AS n
MATCH (x:KgaEntity {dataset: $dataset, key: $start[n]}), (y:KgaEntity {dataset: $dataset, key: $end[n]})
MATCH (x)-[p:PREDICTED_SAME_AS {kgalign: true}]->(y)
CREATE (x)-[old:SUPERSEDED_SAME_AS]->(y)
SET old = properties(p)
DELETE p
