UNWIND range(0, size($key) - 1) AS n
MERGE (r:KgaRelation {dataset: $dataset, key: $key[n]})
ON CREATE SET r.graph = $graph[n], r.id = $id[n], r.canon = $key[n], r.size = 0
SET r.name = $name[n]
