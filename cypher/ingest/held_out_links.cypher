// Links for `evaluate` alone.
UNWIND range(0, size($start) - 1) AS n
MATCH (x) WHERE elementId(x) = $start[n]
MATCH (y) WHERE elementId(y) = $end[n]
CREATE (x)-[:HELD_OUT_SAME_AS {kgalign: true}]->(y)
