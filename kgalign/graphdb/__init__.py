"""Everything that talks to Neo4j, and the local server."""
