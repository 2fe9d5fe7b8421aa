// The edges from those nodes to any of the user's labels, but for those that a writeback put there.
MATCH (x:$($label)) WHERE NOT x:KgaMerged AND none(label IN labels(x) WHERE label IN $earlier)
MATCH (x)-[edge]->(y) WHERE edge.kgalign IS NULL AND NOT y:KgaMerged AND any(label IN labels(y) WHERE label IN $labels)
RETURN elementId(x) AS start, type(edge) AS type, elementId(y) AS end,
       [key IN keys(edge) WHERE CASE WHEN edge[key] IS :: LIST<FLOAT> THEN size(edge[key]) <= $max_floats ELSE true END
        | [key, edge[key]]] AS properties
