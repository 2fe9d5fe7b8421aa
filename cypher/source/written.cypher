// The edges that one dataset's writeback put between a user's own nodes, and no others.
MATCH ()-[p:PREDICTED_SAME_AS {kgalign: true, owner: $owner}]->() RETURN elementId(p) AS edge
UNION ALL
MATCH ()-[p:PREDICTED_FACT {kgalign: true, owner: $owner}]->() RETURN elementId(p) AS edge
