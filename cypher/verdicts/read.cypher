// The verdicts from a moment on. With $pairs, only those with these keys and those on relations.
MATCH (v:KgaVerdict {dataset: $dataset})
WHERE v.pair IS NOT NULL AND ($pairs IS NULL OR v.pair IN $pairs OR v.kind = 'relation') AND v.at.epochMillis >= $since
RETURN v.graph, v.id, v.name, v.other_graph, v.other_id, v.other_name, v.decision, v.by,
       toString(datetime.truncate('second', v.at)), coalesce(v.comment, ''), v.kind, coalesce(v.relation, ''), v.pair,
       v.at.epochMillis
