// A user's own nodes of one label, but for those that an earlier label has brought. Embeddings stay on the server.
MATCH (n:$($label)) WHERE NOT n:KgaMerged AND none(label IN labels(n) WHERE label IN $earlier)
RETURN elementId(n) AS node, labels(n) AS labels,
       [key IN keys(n) WHERE CASE WHEN n[key] IS :: LIST<FLOAT> THEN size(n[key]) <= $max_floats ELSE true END
        | [key, n[key]]] AS properties
