// As read/facts, for the held-out facts of one fold.
MATCH (s:KgaEntity {dataset: $dataset}) WHERE $low <= s.key < $high
WITH sum(COUNT { (s)-[:HELD_OUT_FACT]->() }) / $limit + 1 AS parts
UNWIND range(0, parts - 1) AS part
CALL (parts, part) {
  MATCH (s:KgaEntity {dataset: $dataset})-[f:HELD_OUT_FACT {kgalign: true, fold: $fold}]->(o)
  WHERE $low <= s.key < $high AND (parts = 1 OR (s.key + o.key) % parts = part)
  RETURN collect(s.key) AS subjects, collect(f.relation) AS relations, collect(o.key) AS objects
}
RETURN subjects, relations, objects
