// The labels and properties of merged nodes that kgalign did not write, with the number of nodes that have each.
MATCH (n:KgaMerged {kga_dataset: $dataset}) WHERE n.id IS NOT NULL
WITH n, [item IN range(0, size(coalesce(n.kga_keys, [])) - 1) WHERE n.kga_chosen[item] | n.kga_keys[item]] AS own
UNWIND [label IN labels(n) WHERE NOT (label = 'KgaMerged' OR label IN $own_labels) | ['label', label]]
     + [key IN keys(n) WHERE NOT (key = 'id' OR key STARTS WITH 'kga_' OR key IN own) | ['property', key]] AS added
RETURN added[0] AS kind, added[1] AS name, count(*) AS nodes
ORDER BY kind, name
