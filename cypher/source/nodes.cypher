// A user's own nodes.
MATCH (n:$any($labels))
RETURN elementId(n) AS node, labels(n) AS labels, properties(n) AS properties
