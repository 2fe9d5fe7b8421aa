// The edges among them, but for those that a writeback put there.
MATCH (x:$any($labels))-[edge]->(y:$any($labels)) WHERE edge.kgalign IS NULL
RETURN elementId(x) AS start, type(edge) AS type, elementId(y) AS end, properties(edge) AS properties
