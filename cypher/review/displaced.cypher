// The ends of the predicted and known links that decisions have displaced.
MATCH (x:KgaEntity {dataset: $dataset})-[:SUPERSEDED_SAME_AS|OVERRULED_SAME_AS {kgalign: true}]->(y) WHERE x.key >= 0
RETURN x.key, y.key
