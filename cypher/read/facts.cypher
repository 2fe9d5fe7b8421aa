// The facts whose subjects lie in a range of keys. Three lists arrive much faster than a row for each fact.
// They come in parts of about $limit facts, as a hub's would not fit in a transaction's memory at once.
MATCH (s:KgaEntity {dataset: $dataset}) WHERE $low <= s.key < $high
WITH sum(COUNT { (s)-[:FACT]->() }) / $limit + 1 AS parts
UNWIND range(0, parts - 1) AS part
CALL (parts, part) {
  MATCH (s:KgaEntity {dataset: $dataset})-[f:FACT {kgalign: true}]->(o)
  WHERE $low <= s.key < $high AND f.origin IS NULL AND (parts = 1 OR (s.key + o.key) % parts = part)
  RETURN collect(s.key) AS subjects, collect(f.relation) AS relations, collect(o.key) AS objects
}
RETURN subjects, relations, objects
