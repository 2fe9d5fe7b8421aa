// Every cluster with its members, those with most duplicates first.
MATCH (:KgaDataset {dataset: $dataset, state: 'ready'})
MATCH (e:KgaEntity {dataset: $dataset})
WITH e ORDER BY e.key
// Before any writeback, the known links make the clusters.
WITH coalesce(e.cluster, e.canon) AS label, collect(e) AS members, collect(DISTINCT e.graph) AS graphs
WHERE size(members) > 1
RETURN members[0].graph + ':' + members[0].id AS cluster, size(members) AS size,
       size(members) - size(graphs) AS duplicates, [e IN members | e.graph + ':' + e.id] AS members,
       [e IN members | e.name] AS names
ORDER BY duplicates DESC, size DESC, cluster
