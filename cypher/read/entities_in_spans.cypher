UNWIND $spans AS span
MATCH (e:KgaEntity {dataset: $dataset}) WHERE span[0] <= e.key <= span[1] AND e.id IN $ids
RETURN e.key, e.graph, e.id, e.name, e.canon
