MATCH (n:KgaMerged {kga_dataset: $dataset}) WHERE n.id IS NOT NULL
RETURN n.id AS id, n.kga_digest AS digest
