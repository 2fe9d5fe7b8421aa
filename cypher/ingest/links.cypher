// Known links between entities, or between relations.
UNWIND range(0, size($start) - 1) AS n
MATCH (x) WHERE elementId(x) = $start[n]
MATCH (y) WHERE elementId(y) = $end[n]
CREATE (x)-[:SAME_AS {kgalign: true, origin: 'ingest'}]->(y)
