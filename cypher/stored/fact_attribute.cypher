// This gives a row if any fact has a property of this name.
MATCH (e:KgaEntity {dataset: $dataset})-[f:FACT|HELD_OUT_FACT {kgalign: true}]->()
WHERE e.key >= 0 AND e.graph = $graph AND $attribute IN f.attributes
RETURN e.key AS key LIMIT 1
