// As drop/foreign_edges, for the entities and relations with these keys.
CALL () {
  UNWIND $entities AS key MATCH (x:KgaEntity {dataset: $dataset, key: key}) RETURN x
  UNION ALL
  UNWIND $relations AS key MATCH (x:KgaRelation {dataset: $dataset, key: key}) RETURN x
}
MATCH (x)-[edge]-(y)
WHERE NOT coalesce(edge.kgalign = true AND (edge.owner = $owner OR (y:KgaEntity|KgaRelation AND y.dataset = $dataset)), false)
RETURN x.graph AS graph, x.id AS id, type(edge) AS type
LIMIT 1
