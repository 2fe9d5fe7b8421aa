"""Column rules: what a user knows about columns, from the words in which it is stated to its effect on a graph."""
