UNWIND $keys AS key
MATCH (s:KgaEntity {dataset: $dataset, key: key})-[f:FACT|HELD_OUT_FACT {kgalign: true}]->(o)
WHERE f.origin IS NULL
RETURN s.id AS subject, f.relation AS relation, o.id AS object, f.edges AS edges, f.attributes AS attributes,
       f.values AS values
