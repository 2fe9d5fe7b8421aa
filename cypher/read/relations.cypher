MATCH (r:KgaRelation {dataset: $dataset}) WHERE r.key >= 0
RETURN r.key AS key, r.graph AS graph, r.id AS id, r.name AS name, r.canon AS canon
