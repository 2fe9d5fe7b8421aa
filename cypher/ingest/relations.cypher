UNWIND range(0, size($key) - 1) AS n
CREATE (r:KgaRelation {
  dataset: $dataset, key: $key[n], graph: $graph[n], id: $id[n], name: $name[n], canon: $canon[n], size: $size[n]
})
RETURN collect(elementId(r)) AS nodes
