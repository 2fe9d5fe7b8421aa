MATCH (e:KgaEntity {dataset: $dataset}) WHERE $low <= e.key < $high AND e.graph = $graph
RETURN e.key AS key, e.id AS id, e.name AS name, e.attributes AS attributes, e.values AS values
