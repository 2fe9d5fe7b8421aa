// The predicted links of these entities.
UNWIND $key AS key
MATCH (:KgaEntity {dataset: $dataset, key: key})-[p:PREDICTED_SAME_AS {kgalign: true}]-(:KgaEntity {dataset: $dataset})
RETURN startNode(p).key, endNode(p).key, p.score
