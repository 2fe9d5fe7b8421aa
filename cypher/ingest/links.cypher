// Known links between entities, or between relations.
UNWIND range(0, size($start) - 1) AS n
MATCH (x {dataset: $dataset}) WHERE elementId(x) = $start[n]
MATCH (y {dataset: $dataset}) WHERE elementId(y) = $end[n]
CREATE (x)-[:SAME_AS {kgalign: true, origin: 'ingest'}]->(y)
