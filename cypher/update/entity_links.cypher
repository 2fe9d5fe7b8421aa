// The known links of these entities, whether or not a rejection overrules them, each with the entity at its other end.
UNWIND $keys AS key
MATCH (:KgaEntity {dataset: $dataset, key: key})-[link:SAME_AS|OVERRULED_SAME_AS {kgalign: true, origin: 'ingest'}]-(y)
RETURN key AS start, link:OVERRULED_SAME_AS AS overruled, y.key AS key, y.graph AS graph, y.id AS id, y.name AS name
