UNWIND $keys AS key
MATCH (o:KgaEntity {dataset: $dataset, key: key})<-[f:FACT|HELD_OUT_FACT {kgalign: true}]-(s)
WHERE s.id STARTS WITH $prefix AND f.origin IS NULL
RETURN s.id AS subject, f.relation AS relation, o.id AS object, f.edges AS edges, f.attributes AS attributes,
       f.values AS values
