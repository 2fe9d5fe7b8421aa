MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0
RETURN e.key AS key, e.graph AS graph, e.id AS id, e.name AS name, e.canon AS canon
