// Finding both ends by the element ids that their creation returned takes half the time of the index.
// Neo4j reuses the id of a deleted node, so the dataset is checked too.
UNWIND range(0, size($start) - 1) AS n
MATCH (x {dataset: $dataset}) WHERE elementId(x) = $start[n]
MATCH (y {dataset: $dataset}) WHERE elementId(y) = $end[n]
CREATE (x)-[:FACT {kgalign: true, relation: $relation[n], name: $name[n]}]->(y)
