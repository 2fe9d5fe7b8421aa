// Undo show_relation_links for all verdicts.
MATCH (x:KgaRelation {dataset: $dataset})-[old:SAME_AS|REJECTED_SAME_AS|SUPERSEDED_SAME_AS {kgalign: true}]->(y)
WHERE x.key >= 0 AND (old.origin = 'review' OR old:SUPERSEDED_SAME_AS)
FOREACH (_ IN CASE WHEN old:SUPERSEDED_SAME_AS THEN [1] ELSE [] END |
  CREATE (x)-[p:PREDICTED_SAME_AS]->(y) SET p = properties(old)
)
DELETE old
