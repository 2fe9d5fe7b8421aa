MATCH (x:KgaRelation {dataset: $dataset})-[:HELD_OUT_SAME_AS {kgalign: true}]->(y) WHERE $low <= x.key < $high
RETURN collect(x.key) AS starts, collect(y.key) AS ends
