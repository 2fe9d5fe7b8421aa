// Undo show_facts for the verdicts with these keys.
UNWIND range(0, size($pair) - 1) AS n
MATCH (s:KgaEntity {dataset: $dataset, key: $start[n]}), (o:KgaEntity {dataset: $dataset, key: $end[n]})
CALL (s, o, n) {
  MATCH (s)-[old:FACT|REJECTED_FACT|SUPERSEDED_FACT {kgalign: true, verdict: $pair[n]}]->(o)
  FOREACH (_ IN CASE WHEN old:SUPERSEDED_FACT THEN [1] ELSE [] END |
    CREATE (s)-[p:PREDICTED_FACT]->(o) SET p = properties(old) REMOVE p.verdict
  )
  DELETE old
}
