MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0 AND e.graph = $graph
WITH e LIMIT $count
RETURN collect(e.id) AS ids
