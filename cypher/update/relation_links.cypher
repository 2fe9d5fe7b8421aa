MATCH (x:KgaRelation {dataset: $dataset})-[:SAME_AS {kgalign: true, origin: 'ingest'}]-(y) WHERE x.key >= 0
RETURN x.key AS start, y.key AS end, false AS overruled
