// How many edges of each kind link the entities of each two graphs, and those inside each.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaEntity {dataset: $dataset})-[p:SAME_AS|PREDICTED_SAME_AS|REJECTED_SAME_AS]-(b:KgaEntity)
WHERE a.graph < b.graph OR (a.graph = b.graph AND a.key < b.key)
RETURN a.graph AS graph, b.graph AS other_graph,
       count(CASE WHEN p.origin = 'ingest' THEN 1 END) AS known,
       count(CASE WHEN p.origin = 'review' AND p:SAME_AS THEN 1 END) AS accepted,
       count(CASE WHEN p:PREDICTED_SAME_AS THEN 1 END) AS predicted,
       count(CASE WHEN p:REJECTED_SAME_AS THEN 1 END) AS rejected
ORDER BY graph, other_graph
