// A verdict on a fact sets its predicted edge aside, and is an edge itself unless the source states the fact.
UNWIND range(0, size($pair) - 1) AS n
MATCH (v:KgaVerdict {dataset: $dataset, pair: $pair[n]}), (r:KgaRelation {dataset: $dataset, key: $relation[n]})
MATCH (s:KgaEntity {dataset: $dataset, key: $start[n]}), (o:KgaEntity {dataset: $dataset, key: $end[n]})
CALL (v, s, r, o) {
  MATCH (s)-[p:PREDICTED_FACT {kgalign: true, relation: r.key}]->(o)
  CREATE (s)-[old:SUPERSEDED_FACT]->(o)
  SET old = properties(p), old.verdict = v.pair
  DELETE p
}
WITH v, s, r, o WHERE NOT EXISTS { (s)-[:FACT {kgalign: true, relation: r.key}]->(o) }
CREATE (s)-[:$(CASE v.decision WHEN 'accept' THEN 'FACT' ELSE 'REJECTED_FACT' END) {
  kgalign: true, origin: 'review', verdict: v.pair, by: v.by, at: v.at, comment: v.comment,
  relation: r.key, name: CASE r.name WHEN '' THEN r.id ELSE r.name END
}]->(o)
