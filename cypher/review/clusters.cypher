// The cluster, as ingested, of each entity that has one of these ids.
MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0 AND e.id IN $ids
RETURN e.graph, e.id, coalesce(e.ingested_canon, e.canon)
