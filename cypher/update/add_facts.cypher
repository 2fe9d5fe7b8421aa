UNWIND range(0, size($subject) - 1) AS n
MATCH (s:KgaEntity {dataset: $dataset, key: $subject[n]}), (o:KgaEntity {dataset: $dataset, key: $object[n]})
MERGE (s)-[f:FACT {kgalign: true, relation: $relation[n]}]->(o)
SET f.name = $name[n]
