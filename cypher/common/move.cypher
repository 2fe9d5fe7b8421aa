// Give all of a dataset's nodes another `dataset`, and take it out of use.
MATCH (d:KgaDataset {dataset: $dataset})
CALL () {
  MATCH (e:KgaEntity {dataset: $dataset}) WHERE e.key >= 0
  SET e.dataset = $target
}
CALL () {
  MATCH (r:KgaRelation {dataset: $dataset}) WHERE r.key >= 0
  SET r.dataset = $target
}
CALL () {
  MATCH (run:KgaRun {dataset: $dataset})
  SET run.dataset = $target
}
SET d.dataset = $target, d.state = 'outgoing'
