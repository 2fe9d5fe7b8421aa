"""Finding the entities that one graph holds more than once.

This runs before the graphs are matched with each other, which then see one representative of each cluster. So the
matcher keeps the benefit of one-to-one matching, and a clean graph reaches it unchanged.
"""
