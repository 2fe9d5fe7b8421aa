// The merged edges that have properties which kgalign did not write, with the keys of those.
MATCH (n:KgaMerged {kga_dataset: $dataset})-[edge {kgalign: true}]->() WHERE n.id IS NOT NULL AND edge.kga_digest IS NOT NULL
WITH edge, [item IN range(0, size(coalesce(edge.kga_keys, [])) - 1) WHERE edge.kga_chosen[item] | edge.kga_keys[item]] AS own
WITH edge, [key IN keys(edge) WHERE NOT (key = 'kgalign' OR key STARTS WITH 'kga_' OR key IN own)] AS added
WHERE size(added) > 0
RETURN elementId(edge) AS edge, type(edge) AS type, added
