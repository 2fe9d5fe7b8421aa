// Ids have no index, so this searches ranges of keys.
UNWIND $spans AS span
MATCH (e:KgaEntity {dataset: $dataset}) WHERE span[0] <= e.key <= span[1] AND e.id IN $ids AND e.graph = $graph
RETURN e.key AS key, e.id AS id, e.name AS name, e.attributes AS attributes, e.values AS values
