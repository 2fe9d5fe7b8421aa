UNWIND range(0, size($subject) - 1) AS n
MATCH (s:KgaEntity {dataset: $dataset, key: $subject[n]}), (o:KgaEntity {dataset: $dataset, key: $object[n]})
MERGE (s)-[f:FACT {kgalign: true, relation: $relation[n]}]->(o)
// The edge of an accepted fact becomes the source's own.
REMOVE f.origin, f.verdict, f.by, f.at, f.comment
SET f.name = $name[n]
