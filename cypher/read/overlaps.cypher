MATCH (x:KgaRelation {dataset: $dataset})-[o:OVERLAPS {kgalign: true}]->(y) WHERE x.key >= 0
RETURN x.key AS left, y.key AS right, o.shared AS shared, o.jaccard AS jaccard, o.implies AS implies,
       o.equivalence AS equivalence
