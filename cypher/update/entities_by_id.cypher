// The entities of any graph that have one of these ids. Ids have no index, so this searches ranges of keys.
UNWIND $spans AS span
MATCH (e:KgaEntity {dataset: $dataset}) WHERE span[0] <= e.key <= span[1] AND e.id IN $ids
RETURN e.key AS key, e.graph AS graph, e.id AS id, e.name AS name
