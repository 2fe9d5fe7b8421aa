// Links from a user's own nodes to entities that have no such node.
UNWIND range(0, size($start) - 1) AS n
MATCH (x) WHERE elementId(x) = $start[n]
MATCH (y:KgaEntity {dataset: $dataset, key: $end[n]})
CREATE (x)-[:PREDICTED_SAME_AS {
  kgalign: true, dataset: $dataset, owner: $owner, run: $run, score: $score[n], confidence: $confidence[n], rank: $rank[n],
  evidence: $evidence[n]
}]->(y)
