UNWIND range(0, size($start) - 1) AS n
MATCH (x) WHERE elementId(x) = $start[n]
MATCH (y) WHERE elementId(y) = $end[n]
CREATE (x)-[:PREDICTED_SAME_AS {
  kgalign: true, dataset: $dataset, owner: $owner, run: $run, score: $score[n], confidence: $confidence[n], rank: $rank[n],
  evidence: $evidence[n]
}]->(y)
