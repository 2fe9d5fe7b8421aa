// What ingest/overlaps counts, where decisions have changed some classes. $classes maps their members' keys to them.
MATCH (s:KgaEntity {dataset: $dataset})
WHERE s.key >= 0 AND ($classes[toString(s.key)] IS NOT NULL OR EXISTS { (s)-[:SAME_AS]-() })
MATCH (s)-[f:FACT {kgalign: true}]->(o) WHERE $classes[toString(o.key)] IS NOT NULL OR EXISTS { (o)-[:SAME_AS]-() }
WITH coalesce($classes[toString(s.key)], s.ingested_canon, s.canon) AS s,
     coalesce($classes[toString(o.key)], o.ingested_canon, o.canon) AS o,
     collect(f.relation) AS relations
UNWIND relations AS left
UNWIND relations AS right
RETURN left, right, count(*) AS shared
