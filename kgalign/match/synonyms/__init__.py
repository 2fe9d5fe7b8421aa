"""Finding the relations of one graph that mean the same, such as "based in" and "headquartered in"."""
