"""Carrying the changes of an update out in Neo4j."""
