// Edges that touch a merged graph and that kgalign did not make. One within the graph counts at its start.
MATCH (n:KgaMerged {kga_dataset: $dataset})-[edge]-(other) WHERE n.id IS NOT NULL
WITH n, edge, other:KgaMerged AND coalesce(other.kga_dataset = $dataset, false) AS within
WHERE NOT within OR ((edge.kgalign IS NULL OR edge.kga_digest IS NULL) AND startNode(edge) = n)
RETURN type(edge) AS type, count(*) AS edges
ORDER BY type
