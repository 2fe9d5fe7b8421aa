UNWIND range(0, size($key) - 1) AS n
MERGE (e:KgaEntity {dataset: $dataset, key: $key[n]})
ON CREATE SET e:$($labels[$graph[n]]), e.graph = $graph[n], e.id = $id[n], e.canon = $key[n]
SET e.name = $name[n]
REMOVE e.attributes, e.values
