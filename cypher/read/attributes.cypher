// A row for each entity arrives much faster than one for each value.
MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0 AND e.attributes IS NOT NULL
RETURN e.key AS entity, e.attributes AS attribute, e.values AS value
