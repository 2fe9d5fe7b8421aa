// The other entities of a graph that have each of these pairs of an attribute and a value. This searches the dataset.
MATCH (e:KgaEntity {dataset: $dataset})
WHERE e.key >= 0 AND e.graph = $graph AND e.id <> $id
  AND all(pair IN $pairs WHERE pair[1] IN e.values
    AND any(n IN range(0, coalesce(size(e.values), 0) - 1) WHERE e.values[n] = pair[1] AND e.attributes[n] = pair[0]))
RETURN e.name AS name LIMIT $limit
