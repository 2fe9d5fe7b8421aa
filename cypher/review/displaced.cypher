// The ends of the predicted and known links that decisions have displaced.
UNWIND $spans AS span
MATCH (x:KgaEntity {dataset: $dataset})-[:SUPERSEDED_SAME_AS|OVERRULED_SAME_AS {kgalign: true}]->(y)
WHERE span[0] <= x.key <= span[1]
RETURN x.key, y.key
