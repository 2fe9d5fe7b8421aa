// Undo what decisions did to the edges and classes. Returns the keys at the ends of the edges that are restored.
CALL () {
  MATCH (x:KgaEntity {dataset: $dataset})-[edge:SAME_AS|REJECTED_SAME_AS {kgalign: true, origin: 'review'}]->()
  WHERE x.key >= 0
  DELETE edge
}
CALL () {
  MATCH (x:KgaEntity {dataset: $dataset})-[old:SUPERSEDED_SAME_AS {kgalign: true}]->(y) WHERE x.key >= 0
  CREATE (x)-[p:PREDICTED_SAME_AS]->(y)
  SET p = properties(old)
  DELETE old
  RETURN collect(x.key) + collect(y.key) AS predicted
}
CALL () {
  MATCH (x:KgaEntity {dataset: $dataset})-[old:OVERRULED_SAME_AS {kgalign: true}]->(y) WHERE x.key >= 0
  CREATE (x)-[link:SAME_AS]->(y)
  SET link = properties(old)
  DELETE old
  RETURN collect(x.key) + collect(y.key) AS known
}
CALL (known) {
  WITH known WHERE known <> []
  MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0 AND e.ingested_canon IS NOT NULL
  SET e.canon = e.ingested_canon
  REMOVE e.ingested_canon
}
RETURN predicted + known AS keys
