// What reviewers have accepted and rejected, the latest first.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (d:KgaDecision {dataset: $dataset})
RETURN d.decision AS decision, d.graph AS graph, d.id AS id, d.name AS name, d.other_graph AS other_graph,
       d.other_id AS other_id, d.other_name AS other_name, d.by AS by, d.at AS at, d.suspended AS suspended
ORDER BY d.number DESC
