// Neo4j reuses the id of a deleted edge, so the owner is checked again.
UNWIND $edges AS edge
MATCH ()-[p]->() WHERE elementId(p) = edge AND p.kgalign AND p.owner = $owner
DELETE p
