MATCH (e:KgaEntity {dataset: $dataset}) WHERE $low <= e.key < $high
UNWIND e.attributes AS attribute
RETURN DISTINCT e.graph AS graph, attribute
