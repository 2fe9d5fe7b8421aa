// One batch of kgalign's edges at these relations. An edge between two of them is met twice.
UNWIND $keys AS key
MATCH (:KgaRelation {dataset: $dataset, key: key})-[edge {kgalign: true}]-()
WITH DISTINCT edge LIMIT $limit
DELETE edge
RETURN count(*) AS deleted
