// Neo4j reuses the id of a deleted edge, so the digest is checked again.
UNWIND range(0, size($edge) - 1) AS row
MATCH ()-[edge]->() WHERE elementId(edge) = $edge[row] AND edge.kga_digest = $digest[row]
DELETE edge
