MATCH (e:KgaEntity {dataset: $dataset}) WHERE $low <= e.key < $high
RETURN collect(e.key) AS key, collect(e.graph) AS graph, collect(e.id) AS id, collect(e.name) AS name,
       collect(coalesce(e.ingested_canon, e.canon)) AS canon
