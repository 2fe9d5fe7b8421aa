// For a dataset that was stored without its graphs' labels.
MATCH (e:KgaEntity {dataset: $dataset}) WHERE $low <= e.key < $high AND NOT $labels[e.graph] IN labels(e)
SET e:$($labels[e.graph])
