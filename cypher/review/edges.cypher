// A decision that holds is also an edge. The key of an entity that is gone is -1.
UNWIND range(0, size($pair) - 1) AS n
MATCH (d:KgaDecision {dataset: $dataset, pair: $pair[n]})
SET d.suspended = nullIf($suspended[n], '')
WITH d, n WHERE d.suspended IS NULL
MATCH (x:KgaEntity {dataset: $dataset, key: $start[n]}), (y:KgaEntity {dataset: $dataset, key: $end[n]})
CREATE (x)-[:$(CASE d.decision WHEN 'accept' THEN 'SAME_AS' ELSE 'REJECTED_SAME_AS' END) {
  kgalign: true, origin: 'review', by: d.by, at: d.at, comment: d.comment
}]->(y)
