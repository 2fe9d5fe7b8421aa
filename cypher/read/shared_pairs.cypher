// How many pairs of entity classes the hard SO-signatures of two relations share (AlignKGC, eq. 3-9), among the facts
// whose subjects are in these classes. Facts are grouped by their pair of classes, so the work grows with the facts, and
// no relation is joined against another. $members has the keys of each class, and $classes the label of each entity
// that a decision has put in another class.
UNWIND $members AS keys
CALL (keys) {
  UNWIND keys AS key
  MATCH (s:KgaEntity {dataset: $dataset, key: key})
  RETURN collect(s) AS subjects, sum(COUNT { (s)-[:FACT]->() }) / $limit + 1 AS parts
}
// A hub's facts are grouped in parts of about $limit.
UNWIND range(0, parts - 1) AS part
CALL (subjects, parts, part) {
  UNWIND subjects AS s
  MATCH (s)-[f:FACT {kgalign: true}]->(o)
  WITH f, o, $classes[toString(o.key)] AS decided WHERE decided IS NOT NULL OR EXISTS { (o)-[:SAME_AS]-() }
  WITH f, coalesce(decided, o.ingested_canon, o.canon) AS class WHERE class % parts = part
  WITH class, collect(f.relation) AS relations
  RETURN relations
}
UNWIND relations AS left
UNWIND relations AS right
WITH left, right WHERE left <> right
RETURN left, right, count(*) AS shared
