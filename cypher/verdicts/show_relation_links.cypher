// A verdict on two relations is an edge, and sets any predicted one between them aside.
UNWIND range(0, size($pair) - 1) AS n
MATCH (v:KgaVerdict {dataset: $dataset, pair: $pair[n]})
MATCH (x:KgaRelation {dataset: $dataset, key: $start[n]}), (y:KgaRelation {dataset: $dataset, key: $end[n]})
CALL (x, y) {
  MATCH (x)-[p:PREDICTED_SAME_AS {kgalign: true}]-(y)
  WITH p, startNode(p) AS a, endNode(p) AS b
  CREATE (a)-[old:SUPERSEDED_SAME_AS]->(b)
  SET old = properties(p)
  DELETE p
}
CREATE (x)-[:$(CASE v.decision WHEN 'accept' THEN 'SAME_AS' ELSE 'REJECTED_SAME_AS' END) {
  kgalign: true, origin: 'review', by: v.by, at: v.at, comment: v.comment
}]->(y)
