// One batch of kgalign's edges at these entities. An edge between two of them is met twice.
UNWIND $keys AS key
MATCH (:KgaEntity {dataset: $dataset, key: key})-[edge {kgalign: true}]-()
WITH DISTINCT edge LIMIT $limit
DELETE edge
RETURN count(*) AS deleted
