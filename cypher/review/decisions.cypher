MATCH (d:KgaDecision {dataset: $dataset})
RETURN d.graph, d.id, d.name, d.other_graph, d.other_id, d.other_name, d.decision, d.by,
       toString(datetime.truncate('second', d.at)), d.pair, coalesce(d.lost, ''), coalesce(d.other_lost, ''),
       coalesce(d.split, ''), coalesce(d.traits, []), coalesce(d.other_traits, []), coalesce(d.duplicates, false), d.number
