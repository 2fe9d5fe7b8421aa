// The decisions from a moment on. With $ids, only those that name any of them.
MATCH (d:KgaDecision {dataset: $dataset})
WHERE d.pair IS NOT NULL AND ($ids IS NULL OR d.id IN $ids OR d.other_id IN $ids) AND d.at.epochMillis >= $since
RETURN d.graph AS graph, d.id AS id, d.name AS name, d.other_graph AS other_graph, d.other_id AS other_id,
       d.other_name AS other_name, d.decision AS decision, d.by AS by, toString(datetime.truncate('second', d.at)) AS at,
       coalesce(d.comment, '') AS comment, d.pair AS pair, coalesce(d.lost, '') AS lost,
       coalesce(d.other_lost, '') AS other_lost, coalesce(d.split, '') AS split, coalesce(d.traits, []) AS traits,
       coalesce(d.other_traits, []) AS other_traits, coalesce(d.duplicates, false) AS duplicates,
       d.at.epochMillis AS moment, d.number AS number
