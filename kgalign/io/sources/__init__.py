"""The sources that `--graph` takes: RDF, tables of several kinds, and nodes of Neo4j."""
