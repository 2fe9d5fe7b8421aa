// The cluster, as ingested, of each entity that has one of these ids.
UNWIND $spans AS span
MATCH (e:KgaEntity {dataset: $dataset}) WHERE span[0] <= e.key <= span[1] AND e.id IN $ids
RETURN e.graph, e.id, coalesce(e.ingested_canon, e.canon)
