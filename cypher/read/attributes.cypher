MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0 AND e.attributes IS NOT NULL
UNWIND range(0, size(e.attributes) - 1) AS n
RETURN e.key AS entity, e.attributes[n] AS attribute, e.values[n] AS value
