// The facts whose subjects lie in a range of keys. Three lists arrive much faster than a row for each fact.
MATCH (s:KgaEntity {dataset: $dataset})-[f:FACT {kgalign: true}]->(o) WHERE $low <= s.key < $high
RETURN collect(s.key) AS subjects, collect(f.relation) AS relations, collect(o.key) AS objects
