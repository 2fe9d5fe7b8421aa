// The entities of any graph that have one of these ids. This searches the whole dataset.
MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0 AND e.id IN $ids
RETURN e.key AS key, e.graph AS graph, e.id AS id, e.name AS name
