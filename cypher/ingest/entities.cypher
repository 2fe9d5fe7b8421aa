// Browser colours nodes by label, so each graph has one.
UNWIND range(0, size($key) - 1) AS n
CREATE (e:KgaEntity:$($labels[$graph[n]]) {
  dataset: $dataset, key: $key[n], graph: $graph[n], id: $id[n], name: $name[n], canon: $canon[n]
})
RETURN collect(elementId(e)) AS nodes
