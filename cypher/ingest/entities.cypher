UNWIND range(0, size($key) - 1) AS n
CREATE (e:KgaEntity {dataset: $dataset, key: $key[n], graph: $graph[n], id: $id[n], name: $name[n], canon: $canon[n]})
RETURN collect(elementId(e)) AS nodes
