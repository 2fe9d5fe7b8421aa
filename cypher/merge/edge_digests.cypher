MATCH (n:KgaMerged {kga_dataset: $dataset})-[edge {kgalign: true}]->() WHERE n.id IS NOT NULL AND edge.kga_digest IS NOT NULL
RETURN elementId(edge) AS edge, edge.kga_digest AS digest
