MATCH (s:KgaEntity {dataset: $dataset})-[f:FACT|HELD_OUT_FACT {kgalign: true}]->(o)
WHERE $low <= s.key < $high AND f.attributes IS NOT NULL
RETURN s.key AS subject, f.relation AS relation, o.key AS object, f.edges AS edge, f.attributes AS attribute,
       f.values AS value
