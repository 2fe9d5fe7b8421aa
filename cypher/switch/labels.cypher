// Give each entity its graph's label for Browser, and no other graph's.
MATCH (e:KgaEntity {dataset: $dataset}) WHERE $low <= e.key < $high AND NOT $labels[e.graph] IN labels(e)
WITH e LIMIT $limit
REMOVE e:$($colours)
SET e:$($labels[e.graph])
RETURN count(*) AS labelled
