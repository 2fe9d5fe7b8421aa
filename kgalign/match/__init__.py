"""Finding the entities and relations that are the same: blocking, features, scorer and resolver."""
