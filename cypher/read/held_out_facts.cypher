MATCH (s:KgaEntity {dataset: $dataset})-[f:HELD_OUT_FACT {kgalign: true, fold: $fold}]->(o) WHERE $low <= s.key < $high
RETURN collect(s.key) AS subjects, collect(f.relation) AS relations, collect(o.key) AS objects
