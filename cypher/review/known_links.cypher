// The links of the ingest within these clusters, whether or not a rejection overrules them.
MATCH (x:KgaEntity {dataset: $dataset}) WHERE x.key >= 0 AND coalesce(x.ingested_canon, x.canon) IN $labels
MATCH (x)-[:SAME_AS|OVERRULED_SAME_AS {kgalign: true, origin: 'ingest'}]->(y)
RETURN coalesce(x.ingested_canon, x.canon), x.graph, x.id, y.graph, y.id
