// Finding both ends by the element ids that their creation returned takes half the time of the index.
UNWIND range(0, size($start) - 1) AS n
MATCH (x) WHERE elementId(x) = $start[n]
MATCH (y) WHERE elementId(y) = $end[n]
CREATE (x)-[:FACT {kgalign: true, relation: $relation[n], name: $name[n]}]->(y)
