// This searches the whole dataset, as ids have no index.
MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0 AND e.id IN $ids AND e.graph = $graph
RETURN e.key AS key, e.id AS id, e.name AS name, e.attributes AS attributes, e.values AS values
