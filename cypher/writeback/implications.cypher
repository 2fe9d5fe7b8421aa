UNWIND range(0, size($start) - 1) AS n
MATCH (x:KgaRelation {dataset: $dataset, key: $start[n]}), (y:KgaRelation {dataset: $dataset, key: $end[n]})
CREATE (x)-[:PREDICTED_IMPLIES {
  kgalign: true, run: $run, score: $score[n], converse: $converse[n], shared: $shared[n], evidence: $evidence[n]
}]->(y)
