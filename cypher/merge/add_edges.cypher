UNWIND range(0, size($start) - 1) AS row
MATCH (x:KgaMerged {kga_dataset: $dataset, id: $start[row]})
MATCH (y:KgaMerged {kga_dataset: $dataset, id: $end[row]})
CREATE (x)-[edge:$($type[row])]->(y)
SET edge = $properties[row]
