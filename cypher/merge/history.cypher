MATCH (n:KgaMerged {kga_dataset: $dataset}) WHERE n.id IS NOT NULL
RETURN n.id AS id, n.kga_since AS since, coalesce(n.kga_sources, []) AS sources,
       coalesce(n.kga_former_sources, []) AS former_sources
