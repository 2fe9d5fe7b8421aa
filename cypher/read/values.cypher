UNWIND $keys AS key
MATCH (e:KgaEntity {dataset: $dataset, key: key}) WHERE e.attributes IS NOT NULL
UNWIND range(0, size(e.attributes) - 1) AS n
RETURN key AS entity, e.attributes[n] AS attribute, e.values[n] AS value
