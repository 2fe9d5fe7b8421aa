// Links for `evaluate` alone.
UNWIND range(0, size($start) - 1) AS n
MATCH (x {dataset: $dataset}) WHERE elementId(x) = $start[n]
MATCH (y {dataset: $dataset}) WHERE elementId(y) = $end[n]
CREATE (x)-[:HELD_OUT_SAME_AS {kgalign: true}]->(y)
