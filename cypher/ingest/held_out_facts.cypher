// Facts for `evaluate` alone. The fold is 'validation' or 'test'.
UNWIND range(0, size($start) - 1) AS n
MATCH (x {dataset: $dataset}) WHERE elementId(x) = $start[n]
MATCH (y {dataset: $dataset}) WHERE elementId(y) = $end[n]
CREATE (x)-[:HELD_OUT_FACT {kgalign: true, relation: $relation[n], name: $name[n], fold: $fold}]->(y)
