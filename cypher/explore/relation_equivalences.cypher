// Every known or predicted link between relations, those of the largest first.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (a:KgaRelation {dataset: $dataset})-[p:SAME_AS|PREDICTED_SAME_AS]->(b)
RETURN a.graph AS graph, a.id AS id, a.name AS name, b.graph AS other_graph, b.id AS other_id, b.name AS other_name,
       CASE type(p) WHEN 'SAME_AS' THEN 'known' ELSE 'predicted' END AS status, p.confidence AS confidence,
       p.evidence AS evidence
ORDER BY a.size + b.size DESC, graph, id
