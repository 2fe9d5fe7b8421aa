"""A graph's tables taken together: their keys, and the references between them."""
