// A property cannot hold a map, so a fact keeps three lists of the same length.
UNWIND range(0, size($subject) - 1) AS n
MATCH (s:KgaEntity {dataset: $dataset, key: $subject[n]}), (o:KgaEntity {dataset: $dataset, key: $object[n]})
// With both ends known, the search starts from the one with fewer edges, and so not from a hub.
CALL (s, o, n) {
  MATCH (s)-[f:FACT|HELD_OUT_FACT {kgalign: true, relation: $relation[n]}]->(o) WHERE f.origin IS NULL
  SET f.attributes = $attribute[n], f.values = $value[n], f.edges = $edge[n]
}
