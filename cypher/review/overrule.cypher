// Set aside the known link, if there is one, between the two entities of each rejection.
UNWIND range(0, size($start) - 1) AS n
MATCH (:KgaEntity {dataset: $dataset, key: $start[n]})-[link:SAME_AS {kgalign: true, origin: 'ingest'}]-(other)
WHERE other.key = $end[n]
WITH DISTINCT link, startNode(link) AS x, endNode(link) AS y
CREATE (x)-[old:OVERRULED_SAME_AS]->(y)
SET old = properties(link)
DELETE link
