// Undo what decisions did to the edges.
CALL () {
  MATCH (x)-[edge:SAME_AS|REJECTED_SAME_AS {kgalign: true, origin: 'review'}]->() WHERE x.dataset = $dataset
  DELETE edge
}
CALL () {
  MATCH (x)-[old:SUPERSEDED_SAME_AS {kgalign: true}]->(y) WHERE x.dataset = $dataset
  CREATE (x)-[p:PREDICTED_SAME_AS]->(y)
  SET p = properties(old)
  DELETE old
}
