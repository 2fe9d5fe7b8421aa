// Remove what the last writeback wrote, and nothing that a user made.
CALL () {
  MATCH (e:KgaEntity {dataset: $dataset})-[p:PREDICTED_SAME_AS|SUPERSEDED_SAME_AS|PREDICTED_FACT {kgalign: true}]->()
  WHERE e.key >= 0
  DELETE p
}
CALL () {
  MATCH (r:KgaRelation {dataset: $dataset})-[p:PREDICTED_SAME_AS|PREDICTED_IMPLIES {kgalign: true}]->() WHERE r.key >= 0
  DELETE p
}
