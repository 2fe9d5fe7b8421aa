MATCH (s:KgaEntity {dataset: $dataset})-[f:FACT|HELD_OUT_FACT {kgalign: true}]->()
WHERE $low <= s.key < $high AND f.attributes IS NOT NULL
WITH f LIMIT $limit
REMOVE f.attributes, f.values, f.edges
RETURN count(*) AS cleared
