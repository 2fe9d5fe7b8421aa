// What ingest/overlaps counts, where accepted links have joined some classes to others.
MATCH (s:KgaEntity {dataset: $dataset}) WHERE s.key >= 0 AND EXISTS { (s)-[:SAME_AS]-() }
MATCH (s)-[f:FACT {kgalign: true}]->(o) WHERE EXISTS { (o)-[:SAME_AS]-() }
WITH coalesce($joined[toString(s.canon)], s.canon) AS s, coalesce($joined[toString(o.canon)], o.canon) AS o,
     collect(f.relation) AS relations
UNWIND relations AS left
UNWIND relations AS right
RETURN left, right, count(*) AS shared
