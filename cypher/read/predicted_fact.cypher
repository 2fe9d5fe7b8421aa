MATCH (:KgaEntity {dataset: $dataset, key: $subject})-[p:PREDICTED_FACT {kgalign: true, relation: $relation}]->(o)
WHERE o.key = $object AND p.run = $run
RETURN p.confidence AS confidence
