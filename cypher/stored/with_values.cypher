MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0 AND e.graph = $graph AND
  any(n IN range(0, size(coalesce(e.values, [])) - 1) WHERE e.attributes[n] IN $attributes AND e.values[n] IN $values)
RETURN e.key AS key, e.id AS id, e.name AS name, e.attributes AS attributes, e.values AS values
