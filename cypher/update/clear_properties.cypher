UNWIND range(0, size($subject) - 1) AS n
MATCH (s:KgaEntity {dataset: $dataset, key: $subject[n]}), (o:KgaEntity {dataset: $dataset, key: $object[n]})
CALL (s, o, n) {
  MATCH (s)-[f:FACT|HELD_OUT_FACT {kgalign: true, relation: $relation[n]}]->(o)
  REMOVE f.attributes, f.values, f.edges
}
