// How many of these facts are stored, and not held out.
UNWIND range(0, size($subject) - 1) AS n
MATCH (s:KgaEntity {dataset: $dataset, key: $subject[n]}), (o:KgaEntity {dataset: $dataset, key: $object[n]})
WITH s, o, $relation[n] AS relation
WHERE EXISTS { (s)-[f:FACT {kgalign: true, relation: relation}]->(o) WHERE f.origin IS NULL }
RETURN count(*) AS facts
