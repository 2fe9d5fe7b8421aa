"""Everything that talks to Neo4j."""
