"""A generated corpus that states half of the facts of two graphs, and the measure of what text is worth on it."""
