MATCH (e:KgaEntity {dataset: $dataset}) WHERE $low <= e.key < $high AND e.graph = $graph
RETURN collect(e.id) AS ids, collect(e.name) AS names
