"""Names and values as text: normalising, n-grams, and the text model with its cache."""
