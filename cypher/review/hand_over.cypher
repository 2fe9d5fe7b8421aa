// Copy the superseded links of an entity that was split off to the duplicate that takes its place.
UNWIND range(0, size($start) - 1) AS n
MATCH (x:KgaEntity {dataset: $dataset, key: $start[n]}), (y:KgaEntity {dataset: $dataset, key: $end[n]})
MATCH (x)-[old:SUPERSEDED_SAME_AS {kgalign: true}]->(y)
MATCH (a:KgaEntity {dataset: $dataset, key: $new_start[n]}), (b:KgaEntity {dataset: $dataset, key: $new_end[n]})
CREATE (a)-[p:PREDICTED_SAME_AS]->(b)
SET p = properties(old), p.origin = 'review', p.evidence = $evidence
