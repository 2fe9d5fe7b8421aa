// The links that came from sources, whether they are in force, held out or overruled by a rejection.
UNWIND $keys AS key
MATCH (x:KgaEntity {dataset: $dataset, key: key})-[link:SAME_AS|OVERRULED_SAME_AS|HELD_OUT_SAME_AS {kgalign: true}]-(y)
WHERE type(link) = 'HELD_OUT_SAME_AS' OR link.origin = 'ingest'
RETURN x.graph AS graph, x.id AS id, y.graph AS other_graph, y.id AS other_id
