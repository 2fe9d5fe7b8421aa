MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key IN $keys
RETURN e.key AS key, e.graph AS graph, e.id AS id
