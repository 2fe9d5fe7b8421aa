"""Running text, lexicons and word vectors, for the methods that learn from text."""
