UNWIND range(0, size($start) - 1) AS n
MATCH (s:KgaEntity {dataset: $dataset, key: $start[n]}), (o:KgaEntity {dataset: $dataset, key: $end[n]})
MATCH (r:KgaRelation {dataset: $dataset, key: $relation[n]})
CREATE (s)-[:PREDICTED_FACT {
  kgalign: true, run: $run, score: $score[n], confidence: $confidence[n], rank: $rank[n], evidence: $evidence[n],
  relation: r.key, name: CASE r.name WHEN '' THEN r.id ELSE r.name END
}]->(o)
