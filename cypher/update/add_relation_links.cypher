// A link that is known is no longer held out.
UNWIND range(0, size($start) - 1) AS n
MATCH (x:KgaRelation {dataset: $dataset, key: $start[n]}), (y:KgaRelation {dataset: $dataset, key: $end[n]})
MERGE (x)-[:SAME_AS {kgalign: true, origin: 'ingest'}]->(y)
WITH x, y
MATCH (x)-[held:HELD_OUT_SAME_AS {kgalign: true}]-(y)
DELETE held
