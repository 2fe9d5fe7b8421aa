// This gives a row if any entity has the attribute.
MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0 AND e.graph = $graph AND $attribute IN e.attributes
RETURN e.key AS key LIMIT 1
