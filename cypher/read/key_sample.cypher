// Evenly spaced entities among those that the ingest numbered in the order of graph and id. For $count ids to find,
// this step makes the sample as large as what is left to search.
MATCH (d:KgaDataset {dataset: $dataset})
WITH coalesce(d.sorted_keys, d.entities) AS sorted
WITH sorted, toInteger(sqrt(toFloat(sorted) / $count)) AS step WHERE step >= $min_step
UNWIND range(0, sorted - 1, step) AS key
MATCH (e:KgaEntity {dataset: $dataset, key: key})
RETURN sorted, collect(key) AS keys, collect(e.graph) AS graphs, collect(e.id) AS ids
